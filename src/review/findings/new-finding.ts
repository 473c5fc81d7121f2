import type { Finding } from '../../schemas/finding.js';
import type { Catalog } from '../../sql/catalog.js';
import { classify } from '../../sql/classify.js';
import { contentHash } from '../../sql/fingerprint.js';
import { tryParse } from '../../sql/parse.js';
import { predicatesOf } from '../../sql/predicates.js';
import { tablesOf } from '../../sql/tables.js';
import type { Place } from '../comparison/comparison.js';
import { lockNote } from './lock-note.js';

/** A finding with what the statement's text shows, and no evidence yet. The policy fills in `human_action`. */
export function newFinding(statement: Place, change: Finding['change'], catalog?: Catalog): Finding {
  const tree = tryParse(statement.sql);
  const predicates = tree && predicatesOf(tree, catalog);
  const statementClass = classify(tree);
  return {
    statement_id: statement.id,
    file: statement.file,
    line: statement.line,
    end_line: statement.endLine,
    change,
    class: statementClass,
    tables: tree ? tablesOf(tree, catalog) : [],
    equality_keys: predicates?.equalityKeys ?? [],
    range_predicates: predicates?.rangePredicates ?? [],
    predicate_hash: predicates?.hash,
    content_hash: contentHash(statement.sql),
    sql: statement.sql,
    executed: false,
    rewrite_allowed: false,
    plan_family_original: 'unknown',
    plan_family_rewrite: null,
    lock_note: lockNote(tree, statementClass, catalog),
    human_action: 'None needed.',
    problems: [],
    rows: null,
    timing: null,
    migration: null,
    rewrite: null,
  };
}

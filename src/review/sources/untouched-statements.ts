import { goneNames } from '../../migrations/plan/gone-names.js';
import type { Skipped } from '../../schemas/report.js';
import { type Catalog, tableByKey } from '../../sql/catalog.js';
import { findAll } from '../../sql/walk.js';
import { tryParse } from '../../sql/parse.js';
import { tablesOf } from '../../sql/tables.js';
import { excuseOnHead, isBroken, tryAcross, usesRows } from '../attempts/across-schemas.js';
import type { Comparison } from '../comparison/comparison.js';
import type { StatementSource } from '../comparison/database.js';
import { migrationAsCause } from '../comparison/script-comparison.js';
import { changedMeaning } from './changed-meaning.js';
import { writeChanges } from './definitions/write-changes.js';

/** The names of the tables whose deletes can reach the rows of these, or be refused for them. */
function cascadingTo(keys: string[], { tables }: Catalog): string[] {
  const parents = new Set(keys);
  for (const key of parents)
    for (const { parent, onDelete } of tables.find((table) => table.key === key)?.foreignKeys ?? [])
      if (onDelete === 'cascade' || keys.includes(key)) parents.add(parent);
  return tables.filter(({ key }) => parents.has(key)).map(({ name }) => name);
}

/** The repository's statements that nobody edited and that name something which the schema's change reaches. */
export const untouchedStatements: StatementSource = async (context, earlier) => {
  const { base, head, schemaChange, changes } = context;
  if (!schemaChange) return { comparisons: [] };
  const { plan, differences } = schemaChange;
  const edited = new Set(changes.map(({ after }) => after?.id));
  const names = [...new Set([...differences.names, ...goneNames(plan, base.catalog)])];
  const keysOf = (catalog: Catalog, key: string): string => JSON.stringify(tableByKey(catalog, key)?.foreignKeys ?? []);
  const relinked = differences.tables.filter((key) => keysOf(base.catalog, key) !== keysOf(head.catalog, key));
  const retriggered = writeChanges(base.catalog, head.catalog).flatMap(({ table, verbs }) =>
    verbs.includes('delete') ? table.key : [],
  );
  const parents = cascadingTo([...relinked, ...retriggered], head.catalog);
  const named = await context.queries('head', names);
  const deletes = (parents.length > 0 ? await context.queries('head', parents) : []).filter(
    ({ id, sql }) => !named.some((one) => one.id === id) && findAll(tryParse(sql), 'DeleteStmt').length > 0,
  );
  const comparisons: Comparison[] = [];
  const skipped: Skipped[] = [];
  context.options.onProgress?.('Planning the queries that the migrations reach');
  for (const statement of [...named, ...deletes]) {
    const tree = edited.has(statement.id) ? null : tryParse(statement.sql);
    if (!usesRows(tree)) continue;
    const sides = await tryAcross(statement, context);
    const { attempt } = sides.after;
    const excuse = attempt.kind === 'failed' ? excuseOnHead(attempt.error, statement.sql, head) : null;
    const truncates = attempt.kind === 'ran' && 'TruncateStmt' in tree;
    if (attempt.kind === 'planned' || truncates || (isBroken(sides) && !excuse)) {
      const cause = {
        ...migrationAsCause(statement.sql, earlier, base.catalog),
        ...changedMeaning(tree, context),
      };
      comparisons.push({ place: statement, change: 'unchanged', ...sides, cause, facts: { executed: true } });
    } else if (attempt.kind === 'failed') {
      // It may mention a changed name by chance, and a failure on the base too is not this change's.
      if (!isBroken(sides) && !tablesOf(tree, base.catalog).some((key) => differences.tables.includes(key))) continue;
      skipped.push({
        file: statement.file,
        line: statement.line,
        reason: excuse ?? (statement.guessed ? 'dynamic_sql' : 'fails_on_base'),
        detail: `It uses something that the migration changes, and can't be planned: ${attempt.error.message}`,
      });
    }
  }
  return { comparisons, skipped };
};

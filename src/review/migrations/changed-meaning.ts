import type { Statement } from '../../extract/statement.js';
import type { Finding } from '../../schemas/finding.js';
import type { Skipped } from '../../schemas/report.js';
import type { Catalog } from '../../sql/catalog.js';
import { tryParse } from '../../sql/parse.js';
import { joinColumns, resolve, type Resolution } from '../../sql/scope.js';
import { compareStatements } from '../../verify/compare.js';
import { callsIn, throughBodies } from '../../sql/determinism.js';
import { tablesReached } from '../../sql/reach.js';
import { shareOf } from '../budget.js';
import { differenceProblem } from '../statements/difference-message.js';
import type { MigrationInput } from './migration-input.js';

export interface Untouched {
  statement: Statement;
  finding: Finding;
}

function namesReached(sql: string, catalog: Catalog): string[] {
  const tree = tryParse(sql);
  if (!tree) return [];
  return [...tablesReached(tree, catalog).map(({ name }) => name), ...throughBodies(callsIn(tree, catalog), catalog)];
}

/** The first unqualified name, or NATURAL join, that reads other columns on the head than on the base. */
function reboundName(sql: string, base: Catalog, head: Catalog): string | undefined {
  const tree = tryParse(sql);
  if (!tree) return undefined;
  const [before, after] = [resolve(tree, base), resolve(tree, head)];
  const moved = [...before.bindings].find(([ref, { source, scope }]) => {
    const now = after.bindings.get(ref);
    return now && (now.scope.node !== scope.node || now.source.alias !== source.alias);
  });
  const joined = ({ scopes }: Resolution): string => scopes.flatMap(({ joins }) => joins.map(joinColumns)).join(';');
  return moved?.[1].column ?? (joined(before) === joined(after) ? undefined : 'NATURAL JOIN');
}

/** What the migration does to a statement's meaning, if anything. */
function causeFor(
  { statement: { sql }, finding }: Untouched,
  { base, head }: MigrationInput,
  redefined: string[],
): string | undefined {
  const rebound = reboundName(sql, base.catalog, head.catalog);
  if (rebound) return `The migration makes \`${rebound}\` read other columns`;
  const name = finding.class === 'SELECT' && namesReached(sql, base.catalog).find((one) => redefined.includes(one));
  return name ? `The migration redefines \`${name}\`` : undefined;
}

/**
 * A statement that nobody touched may do something else once a view or a function behind it is redefined, or once a new
 * or dropped column gives one of its names to another table. Each such statement is compared with itself across the
 * migration. `redefined` holds the bare names of those views and functions, and what was not compared is given.
 */
export async function compareAcrossMigration(
  input: MigrationInput,
  queries: Untouched[],
  redefined: string[],
  migration: string[] | null,
): Promise<Skipped[]> {
  const { base, deadline } = input;
  const skipped: Skipped[] = [];
  const reaching = queries.flatMap((query) => {
    const cause = query.finding.problems.length === 0 && causeFor(query, input, redefined);
    return cause ? { ...query, cause } : [];
  });
  for (const [i, { statement, finding, cause }] of reaching.entries()) {
    const pair = migration && Date.now() < deadline ? { before: statement, after: statement, migration } : null;
    const rows =
      pair && (await compareStatements(base, pair, { deadline: shareOf(deadline, reaching.length - i + 1) }));
    finding.rows = rows;
    if (rows?.verdict === 'different') {
      const found = differenceProblem(rows, finding.class !== 'SELECT');
      finding.sql_before = statement.sql;
      finding.problems.push({ ...found, message: `${found.message} ${cause}.` });
    } else if (rows?.verdict !== 'same' || rows.cut_short) {
      const reason = migration && (!rows || rows.cut_short) ? 'budget' : 'not_compared';
      const detail = `${cause}, and its rows before and after were not compared in full.`;
      skipped.push({ file: statement.file, line: statement.line, reason, detail });
    }
  }
  return skipped;
}

import type { Statement } from '../../extract/statement.js';
import type { Finding } from '../../schemas/finding.js';
import type { Skipped } from '../../schemas/report.js';
import type { Catalog } from '../../sql/catalog.js';
import { tryParse } from '../../sql/parse.js';
import { compareStatements } from '../../verify/compare.js';
import { callsIn, throughBodies } from '../../verify/determinism.js';
import { tablesReached } from '../../verify/run/reach.js';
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

/**
 * A query that nobody touched may return other rows once a view or a function behind it is redefined. Each such query
 * is compared with itself across the migration. `redefined` holds their bare names, and what was not compared is given.
 */
export async function compareAcrossMigration(
  { base, deadline }: MigrationInput,
  queries: Untouched[],
  redefined: string[],
  migration: string[] | null,
): Promise<Skipped[]> {
  const skipped: Skipped[] = [];
  const reaching = queries.flatMap((query) => {
    const name = namesReached(query.statement.sql, base.catalog).find((one) => redefined.includes(one));
    return name && query.finding.class === 'SELECT' && query.finding.problems.length === 0 ? { ...query, name } : [];
  });
  for (const [i, { statement, finding, name }] of reaching.entries()) {
    const pair = migration && Date.now() < deadline ? { before: statement, after: statement, migration } : null;
    const rows =
      pair && (await compareStatements(base, pair, { deadline: shareOf(deadline, reaching.length - i + 1) }));
    finding.rows = rows;
    if (rows?.verdict === 'different') {
      const found = differenceProblem(rows, false);
      finding.sql_before = statement.sql;
      finding.problems.push({ ...found, message: `${found.message} The migration redefines \`${name}\`.` });
    } else if (rows?.verdict !== 'same' || rows.cut_short) {
      const reason = migration && (!rows || rows.cut_short) ? 'budget' : 'not_compared';
      const detail = `The migration redefines \`${name}\`, and its rows before and after were not compared in full.`;
      skipped.push({ file: statement.file, line: statement.line, reason, detail });
    }
  }
  return skipped;
}

import type { SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Statement } from '../../extract/statement.js';
import type { Catalog } from '../../sql/catalog.js';
import { writesIn } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';
import { typeOf } from '../../sql/walk.js';
import { callsIn } from '../../sql/determinism.js';
import { bodiesOf, tablesReached } from '../../sql/reach.js';
import { failsOnOwnValues, mayFailOnOwnValues } from '../statements/own-values.js';
import { runOnce } from '../statements/run-once.js';
import { tryStatement } from '../statements/try-statement.js';

type Outcome = SqlError | 'unreached';

const RUN_LIMIT_MS = 5000;
const COMMANDS = ['CallStmt', 'CopyStmt', 'TruncateStmt', 'RefreshMatViewStmt', 'LockStmt'];

/** The tables behind a statement of which a run may show more than a plan. Null for any other. */
function tablesToRunOn(sql: string, catalog: Catalog): string[] | null {
  const tree = tryParse(sql);
  if (!tree) return null;
  const tables = tablesReached(tree, catalog);
  const firesTrigger = writesIn(tree).length > 0 && tables.some(({ triggers }) => triggers.length > 0);
  const runsCode = firesTrigger || bodiesOf(callsIn(tree, catalog), catalog).length > 0;
  return runsCode || mayFailOnOwnValues(sql, catalog) ? tables.map(({ key }) => key) : null;
}

/** Any other error may come from the values that we made up. */
function isOwnFault(error: SqlError, sql: string, catalog: Catalog): boolean {
  return (error.code.startsWith('42') && error.code !== '42501') || failsOnOwnValues(error, sql, catalog);
}

async function ownFaults(testbed: Testbed, statements: string[], deadline: number): Promise<Map<string, Outcome>> {
  const outcomes = new Map<string, Outcome>();
  const behind = [...new Set(statements)].map((sql) => ({ sql, tables: tablesToRunOn(sql, testbed.catalog) }));
  const toRun = behind.filter(({ tables }) => tables);
  if (toRun.length === 0) return outcomes;
  const tables = [...new Set(toRun.flatMap((one) => one.tables ?? []))];
  await testbed.withRows({ size: 'small', tables }, async (clone) => {
    for (const { sql } of toRun) {
      const error = Date.now() > deadline ? 'unreached' : await runOnce(clone, testbed.catalog, sql, RUN_LIMIT_MS);
      if (error === 'unreached' || (error && isOwnFault(error, sql, testbed.catalog))) outcomes.set(sql, error);
    }
  });
  return outcomes;
}

/**
 * Names in functions and triggers are resolved, and constraints tested, only when a statement runs, so a plan does not
 * show that a migration broke one. This runs such statements, and gives the errors that only the head raises.
 */
export async function findHiddenBreakage(
  { base, head, deadline }: { base: Testbed; head: Testbed; deadline: number },
  statements: string[],
): Promise<{ errors: Map<string, SqlError>; unreached: string[] }> {
  const onHead = [...(await ownFaults(head, statements, deadline))];
  const failing = onHead.flatMap(([sql, error]) => (error === 'unreached' ? [] : [[sql, error] as const]));
  const onBase = await ownFaults(
    base,
    failing.map(([sql]) => sql),
    Infinity,
  );
  return {
    errors: new Map(failing.filter(([sql]) => !onBase.has(sql))),
    unreached: onHead.flatMap(([sql, error]) => (error === 'unreached' ? sql : [])),
  };
}

/** Runs the statements that have no plan but read or change rows, and gives those that fail only on the head. */
export async function findBrokenCommands(
  { base, head }: { base: Testbed; head: Testbed },
  statements: Statement[],
): Promise<Map<Statement, SqlError>> {
  const broken = new Map<Statement, SqlError>();
  for (const statement of statements) {
    const tree = statement.dialect === head.engine.dialect ? tryParse(statement.sql) : null;
    const outcome = tree && COMMANDS.includes(typeOf(tree)) ? await tryStatement(head, statement.sql) : null;
    if (outcome?.kind === 'failed' && (await tryStatement(base, statement.sql)).kind === 'ran')
      broken.set(statement, outcome.error);
  }
  return broken;
}

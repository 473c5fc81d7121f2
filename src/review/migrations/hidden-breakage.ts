import type { SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Catalog } from '../../sql/catalog.js';
import { writesIn } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';
import { callsIn } from '../../verify/determinism.js';
import { bodiesOf, tablesReached } from '../../verify/run/reach.js';
import { runOnce } from '../statements/run-once.js';

type Outcome = SqlError | 'unreached';

const RUN_LIMIT_MS = 5000;

/** The tables behind a statement that runs a function or a trigger of the user's. Null for any other. */
function tablesBehindCode(sql: string, catalog: Catalog): string[] | null {
  const tree = tryParse(sql);
  if (!tree) return null;
  const tables = tablesReached(tree, catalog);
  const firesTrigger = writesIn(tree).length > 0 && tables.some(({ triggers }) => triggers.length > 0);
  return firesTrigger || bodiesOf(callsIn(tree, catalog), catalog).length > 0 ? tables.map(({ key }) => key) : null;
}

/** Any error but a missing or mistyped name may come from the values that we made up. */
async function nameErrors(testbed: Testbed, statements: string[], deadline: number): Promise<Map<string, Outcome>> {
  const outcomes = new Map<string, Outcome>();
  const behind = [...new Set(statements)].map((sql) => ({ sql, tables: tablesBehindCode(sql, testbed.catalog) }));
  const withCode = behind.filter(({ tables }) => tables);
  if (withCode.length === 0) return outcomes;
  const tables = [...new Set(withCode.flatMap((one) => one.tables ?? []))];
  await testbed.withRows({ size: 'small', tables }, async (clone) => {
    for (const { sql } of withCode) {
      const error = Date.now() > deadline ? 'unreached' : await runOnce(clone, testbed.catalog, sql, RUN_LIMIT_MS);
      if (error === 'unreached' || (error?.code.startsWith('42') && error.code !== '42501')) outcomes.set(sql, error);
    }
  });
  return outcomes;
}

/**
 * The bodies of functions and triggers are resolved only when they run, so a plan does not show that a migration broke
 * one. This runs the statements that have such code behind them, and gives the errors that only the head raises.
 */
export async function findHiddenBreakage(
  { base, head, deadline }: { base: Testbed; head: Testbed; deadline: number },
  statements: string[],
): Promise<{ errors: Map<string, SqlError>; unreached: string[] }> {
  const onHead = [...(await nameErrors(head, statements, deadline))];
  const failing = onHead.flatMap(([sql, error]) => (error === 'unreached' ? [] : [[sql, error] as const]));
  const onBase = await nameErrors(
    base,
    failing.map(([sql]) => sql),
    Infinity,
  );
  return {
    errors: new Map(failing.filter(([sql]) => !onBase.has(sql))),
    unreached: onHead.flatMap(([sql, error]) => (error === 'unreached' ? sql : [])),
  };
}

import { SqlError } from '../../clone-provisioning/engine.js';
import { rolledBack } from '../../clone-provisioning/rolled-back.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Catalog } from '../../sql/catalog.js';
import { writesIn } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';
import { callsIn } from '../../verify/determinism.js';
import { bodiesOf, tablesReached } from '../../verify/run/reach.js';
import { sampleParams } from '../../verify/sample-params.js';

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
async function nameErrors(
  testbed: Testbed,
  statements: string[],
  deadline: number,
): Promise<Map<string, SqlError | null>> {
  const outcomes = new Map<string, SqlError | null>();
  if (statements.length === 0) return outcomes;
  const tables = [...new Set(statements.flatMap((sql) => tablesBehindCode(sql, testbed.catalog) ?? []))];
  await testbed.withRows({ size: 'small', tables }, async (clone) => {
    for (const sql of statements) {
      if (Date.now() > deadline) return;
      try {
        const [params = []] = await sampleParams(clone, testbed.catalog, sql, 1);
        await rolledBack(clone, () => clone.query(sql, params, { maxRows: 0, timeoutMs: RUN_LIMIT_MS }));
        outcomes.set(sql, null);
      } catch (error) {
        if (!(error instanceof SqlError)) throw error;
        outcomes.set(sql, error.code.startsWith('42') && error.code !== '42501' ? error : null);
      }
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
  const withCode = [...new Set(statements)].filter((sql) => tablesBehindCode(sql, head.catalog));
  const onHead = await nameErrors(head, withCode, deadline);
  const failing = [...onHead].flatMap(([sql, error]) => (error ? [[sql, error] as const] : []));
  const onBase = await nameErrors(
    base,
    failing.map(([sql]) => sql),
    Infinity,
  );
  return {
    errors: new Map(failing.filter(([sql]) => !onBase.get(sql))),
    unreached: withCode.filter((sql) => !onHead.has(sql)),
  };
}

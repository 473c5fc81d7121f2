import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import { rolledBack } from '../../clone-provisioning/rolled-back.js';
import { runScriptStatement } from '../../clone-provisioning/build/run-statement.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Statistics } from '../../schemas/statistics.js';
import { isPlannable, paramCount } from '../../sql/classify.js';
import { tryParse, type Node } from '../../sql/parse.js';
import { tablesOf, throughViews } from '../../sql/tables.js';
import { as } from '../../sql/walk.js';
import { explain } from '../../verify/statement/plan.js';
import type { Attempt } from '../comparison/comparison.js';
import { withParamTypes } from './param-types.js';

async function caught(work: Promise<Attempt>): Promise<Attempt> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof SqlError) return { kind: 'failed', error };
    throw error;
  }
}

function plan(clone: Clone, sql: string, prepare?: () => Promise<void>): Promise<Attempt> {
  const work = rolledBack(clone, async (): Promise<Attempt> => {
    const { columns, namesAsText } = await clone.describe(sql);
    await prepare?.();
    return { kind: 'planned', sql, plan: await explain(clone, sql), columns, namesAsText };
  });
  return caught(work);
}

async function run(clone: Clone, sql: string, tree: Node): Promise<Attempt> {
  // With no values to give a CALL, the most that can be done is to have the engine resolve it.
  if (paramCount(tree) > 0 && ('CallStmt' in tree || 'ExplainStmt' in tree || 'CreateTableAsStmt' in tree)) {
    await clone.describe(sql);
    return { kind: 'ran' };
  }
  const copy = as(tree, 'CopyStmt');
  const copyData = copy?.is_from && !copy.filename ? '' : undefined;
  return { kind: (await runScriptStatement(clone, { sql, tree, copyData })) ? 'ran' : 'passed over' };
}

/** Explains a statement, or runs it when it is of a kind that has no plan. Nothing is left behind. */
export async function tryStatement(
  testbed: Testbed,
  sql: string,
  statistics: Statistics | null = null,
): Promise<Attempt> {
  const tree = tryParse(sql);
  if (tree && !isPlannable(tree)) {
    const attempt = await testbed.withSchema((clone) => caught(rolledBack(clone, () => run(clone, sql, tree))));
    const needsOwn = attempt.kind === 'failed' && attempt.error.is('needs_own_transaction');
    return needsOwn ? testbed.withFresh(null, (clone) => caught(run(clone, sql, tree))) : attempt;
  }
  const planWith = async (clone: Clone, prepare?: () => Promise<void>): Promise<Attempt> => {
    const attempt = await plan(clone, sql, prepare);
    const mayNeedTypes = attempt.kind === 'failed' && !attempt.error.hitLimit && tree && paramCount(tree) > 0;
    const typed = mayNeedTypes ? await withParamTypes(clone, sql) : null;
    if (!typed || attempt.kind !== 'failed') return attempt;
    const retried = await plan(clone, typed, prepare);
    return retried.kind === 'planned' ? { ...retried, uncastError: attempt.error } : retried;
  };
  if (!statistics || !tree || !testbed.engine.can.plannerStatistics) return testbed.withSchema(planWith);

  // The planner scales statistics by the pages that a table has, so an empty one would ignore them.
  const { catalog } = testbed;
  const tables = throughViews(tablesOf(tree, catalog), catalog).map(({ key }) => key);
  const { applyStatistics } = await import('../../clone-provisioning/statistics/apply-statistics.js');
  return testbed.withRows({ size: 'small', tables }, (clone) =>
    planWith(clone, () => applyStatistics(clone, catalog, statistics, tables)),
  );
}

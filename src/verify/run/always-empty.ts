import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import { as, findAll, literalText } from '../../sql/walk.js';
import type { PreparedSide, PreparedPair } from './prepare-pair.js';
import { attempt, inScratch, runAll } from './transaction.js';

interface RawPlan {
  'Node Type': string;
  'One-Time Filter'?: string;
  'Parent Relationship'?: string;
  'Join Type'?: string;
  'Grouping Sets'?: unknown;
  Strategy?: string;
  Command?: string;
  Plans?: RawPlan[];
}

function yieldsNothing(plan: RawPlan): boolean {
  if (/^(false|NULL(::boolean)?)$/.test(plan['One-Time Filter'] ?? '')) return true;
  const inputs = (plan.Plans ?? []).filter((child) => !/Plan$/.test(child['Parent Relationship'] ?? ''));
  const empty = inputs.map(yieldsNothing);
  if (plan['Node Type'] === 'Aggregate' && (plan.Strategy === 'Plain' || plan['Grouping Sets'])) return false;
  const join = plan['Join Type'] ?? plan.Command ?? '';
  if (/^(Inner|Semi|Right Semi|Intersect)/.test(join)) return empty.includes(true);
  if (/^(Left|Anti|Except)/.test(join)) return empty[0] === true;
  if (join.startsWith('Right')) return empty[1] === true;
  return empty.length > 0 && !empty.includes(false);
}

async function isAlwaysEmpty(clone: Clone, { sql, tree, params }: PreparedSide): Promise<boolean> {
  if (literalText(as(tree, 'SelectStmt')?.limitCount) === '0') return true;
  if (clone.dialect !== 'postgres') return false;
  const nulls = params.length ? `(${params.map(() => 'NULL').join()})` : '';
  const plan = await attempt(clone, async () => {
    await clone.query(`PREPARE emptiness AS ${sql}`);
    return clone.query(`EXPLAIN (FORMAT JSON) EXECUTE emptiness${nulls}`);
  });
  await attempt(clone, () => clone.query('DEALLOCATE emptiness'));
  if (plan instanceof SqlError) return false;
  const [root] = JSON.parse(plan.rows[0]?.[0] ?? '[]') as { Plan: RawPlan }[];
  return root !== undefined && yieldsNothing(root.Plan);
}

/** With no table, parameter or call, its one run is every run. */
function isConstant({ tree }: PreparedSide): boolean {
  const varying = ['RangeVar', 'ParamRef', 'FuncCall', 'SQLValueFunction'] as const;
  return tree !== null && varying.every((type) => findAll(tree, type).length === 0);
}

/**
 * Whether the planner can tell, from the statements and the constraints alone, that neither ever has a row.
 * Call it once a run has given no rows.
 */
export async function bothAlwaysEmpty(clone: Clone, { before, after, migration }: PreparedPair): Promise<boolean> {
  if (isConstant(before) && isConstant(after)) return true;
  return inScratch(clone, undefined, async () => {
    if (clone.dialect === 'postgres')
      await runAll(clone, ['SET LOCAL constraint_exclusion = on', 'SET LOCAL plan_cache_mode = force_generic_plan']);
    if (!(await isAlwaysEmpty(clone, before))) return false;
    await runAll(clone, migration);
    return isAlwaysEmpty(clone, after);
  });
}

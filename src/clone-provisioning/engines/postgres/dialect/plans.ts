import { type Clone, type Result, SqlError, type Step } from '../../../engine.js';
import type { ExplainOptions, Plan, PlanNode } from '../../../plan.js';
import {
  type Raw,
  firstDocument,
  numberIn,
  parametersOf,
  queryAfter,
  shifted,
  textIn,
} from '../../resources/json-plan.js';

const CONDITIONS = [
  'Index Cond',
  'Recheck Cond',
  'Hash Cond',
  'Merge Cond',
  'Join Filter',
  'Filter',
  'One-Time Filter',
];

function postgresNode(raw: Raw): PlanNode {
  const loops = numberIn(raw['Actual Loops']);
  const removed = numberIn(raw['Rows Removed by Filter']) + numberIn(raw['Rows Removed by Join Filter']);
  const [ms, rows] = [numberIn(raw['Actual Total Time']) * loops, numberIn(raw['Actual Rows']) * loops];
  return {
    type: String(raw['Node Type']),
    table: textIn(raw['Relation Name']),
    index: textIn(raw['Index Name']),
    relationship: textIn(raw['Parent Relationship']),
    conditions: CONDITIONS.flatMap((name) => textIn(raw[name]) ?? []),
    byKey: 'Index Cond' in raw || 'Recheck Cond' in raw,
    cost: numberIn(raw['Total Cost']),
    estimatedRows: numberIn(raw['Plan Rows']),
    actual: 'Actual Loops' in raw ? { ms, rows, loops, rowsRemoved: removed * loops } : null,
    children: ((raw.Plans ?? []) as Raw[]).map(postgresNode),
  };
}

let prepared = 0;

/** EXPLAIN (GENERIC_PLAN) is new in PostgreSQL 16; a prepared statement does the same on every version. */
async function explainGeneric(clone: Clone, sql: string, count: number, timeoutMs?: number): Promise<Result> {
  const name = `querydoc_plan_${prepared++}`;
  const prefix = `PREPARE ${name} AS `;
  const steps: Step[] = [
    { sql: prefix + sql, params: [] },
    { sql: 'SET plan_cache_mode = force_generic_plan' },
    { sql: `EXPLAIN (FORMAT JSON) EXECUTE ${name} (${Array(count).fill('NULL').join()})` },
    { sql: 'RESET plan_cache_mode' },
    { sql: `DEALLOCATE ${name}` },
  ];
  const [prepare, , plan] = await clone.batch(steps, { timeoutMs });
  if (prepare instanceof SqlError) throw shifted(prepare, prefix.length);
  if (plan instanceof SqlError || !plan) throw plan;
  return plan;
}

export async function explainPostgres(
  clone: Clone,
  sql: string,
  { params, analyze, timeoutMs }: ExplainOptions,
): Promise<Plan> {
  const count = params ? 0 : parametersOf(sql);
  const result =
    count > 0
      ? await explainGeneric(clone, sql, count, timeoutMs)
      : await queryAfter(clone, `EXPLAIN (${analyze ? 'ANALYZE, ' : ''}FORMAT JSON) `, sql, params ?? [], timeoutMs);
  return postgresNode(firstDocument(result).Plan as Raw);
}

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

export async function provesEmpty(clone: Clone, sql: string, paramCount: number): Promise<boolean> {
  const steps = [
    'SAVEPOINT emptiness; SET LOCAL constraint_exclusion = on; SET LOCAL plan_cache_mode = force_generic_plan',
    `PREPARE emptiness AS ${sql}`,
    `EXPLAIN (FORMAT JSON) EXECUTE emptiness${paramCount ? `(${Array(paramCount).fill('NULL').join()})` : ''}`,
    'ROLLBACK TO emptiness',
    'DEALLOCATE emptiness',
    'ROLLBACK TO emptiness',
  ];
  const [, , plan] = await clone.batch(steps.map((step) => ({ sql: step })));
  return plan !== undefined && !(plan instanceof SqlError) && yieldsNothing(firstDocument(plan).Plan as RawPlan);
}

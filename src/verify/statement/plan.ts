import { SqlError, type Clone, type Result, type Step } from '../../clone-provisioning/engine.js';
import type { Cell } from '../../schemas/rows.js';
import { paramCount } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';

export interface PlanNode {
  /** Such as `Seq Scan` or `Hash Join`. */
  type: string;
  table: string | null;
  index: string | null;
  /** Such as `SubPlan` or `InitPlan`. */
  relationship: string | null;
  /** Its index, join and filter conditions, as the engine prints them. */
  conditions: string[];
  cost: number;
  estimatedRows: number;
  /** Only with `analyze`. `ms` and `rows` cover all loops, and `ms` covers the children. */
  actual: { ms: number; rows: number; loops: number; rowsRemoved: number } | null;
  children: PlanNode[];
}

export type Plan = PlanNode;

export interface ExplainOptions {
  /** Left out, the plan is the generic one, which holds for any values. */
  params?: Cell[];
  /** Runs the statement. The caller rolls back a write. */
  analyze?: boolean;
  timeoutMs?: number;
}

type Raw = Record<string, unknown>;

const CONDITIONS = [
  'Index Cond',
  'Recheck Cond',
  'Hash Cond',
  'Merge Cond',
  'Join Filter',
  'Filter',
  'One-Time Filter',
];
const text = (value: unknown): string | null => (typeof value === 'string' ? value : null);
const number = (value: unknown): number => Number(value) || 0;

function postgresNode(raw: Raw): PlanNode {
  const loops = number(raw['Actual Loops']);
  const removed = number(raw['Rows Removed by Filter']) + number(raw['Rows Removed by Join Filter']);
  const [ms, rows] = [number(raw['Actual Total Time']) * loops, number(raw['Actual Rows']) * loops];
  return {
    type: String(raw['Node Type']),
    table: text(raw['Relation Name']),
    index: text(raw['Index Name']),
    relationship: text(raw['Parent Relationship']),
    conditions: CONDITIONS.flatMap((name) => text(raw[name]) ?? []),
    cost: number(raw['Total Cost']),
    estimatedRows: number(raw['Plan Rows']),
    actual: 'Actual Loops' in raw ? { ms, rows, loops, rowsRemoved: removed * loops } : null,
    children: ((raw.Plans ?? []) as Raw[]).map(postgresNode),
  };
}

function duckNode(raw: Raw): PlanNode {
  const info = (raw.extra_info ?? {}) as Raw;
  const words = String(raw.name).trim().toLowerCase().split('_');
  return {
    type: words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(' '),
    table: text(info.Table)?.split('.').at(-1) ?? null,
    index: null,
    relationship: null,
    conditions: [info.Conditions, info.Filters].flat().flatMap((condition) => text(condition) ?? []),
    cost: 0,
    estimatedRows: number(info['Estimated Cardinality']),
    actual: null,
    children: ((raw.children ?? []) as Raw[]).map(duckNode),
  };
}

function firstDocument(result: Result): Raw {
  return (JSON.parse(result.rows[0]?.at(-1) ?? '[]') as Raw[])[0] ?? {};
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

/** Makes an error's position count from the author's own text. */
function shifted(error: unknown, by: number): unknown {
  if (!(error instanceof SqlError) || !error.fields.position) return error;
  return new SqlError(error.message, error.code, { ...error.fields, position: error.fields.position - by });
}

/** Plans one statement. Throws the engine's SqlError. */
export async function explain(clone: Clone, sql: string, options: ExplainOptions = {}): Promise<Plan> {
  const { params, analyze, timeoutMs } = options;
  const isDuck = clone.dialect === 'duckdb';
  const tree = params ? null : tryParse(sql);
  const count = tree ? paramCount(tree) : 0;
  if (count > 0 && !isDuck)
    return postgresNode(firstDocument(await explainGeneric(clone, sql, count, timeoutMs)).Plan as Raw);
  const prefix = `EXPLAIN (${analyze && !isDuck ? 'ANALYZE, ' : ''}FORMAT JSON) `;
  try {
    const document = firstDocument(
      await clone.query(prefix + sql, params ?? Array<Cell>(count).fill(null), { timeoutMs }),
    );
    return isDuck ? duckNode(document) : postgresNode(document.Plan as Raw);
  } catch (error) {
    throw shifted(error, prefix.length);
  }
}

export function planNodes(plan: Plan): PlanNode[] {
  return [plan, ...plan.children.flatMap(planNodes)];
}

function scans(plan: Plan): PlanNode[] {
  return planNodes(plan).filter((node) => node.table && node.type.endsWith('Scan'));
}

/** How the plan gets its rows: its first join, or else its first table scan. */
export function planFamily(plan: Plan): string {
  const join = planNodes(plan).find((node) => node.type.endsWith('Join') || node.type === 'Nested Loop');
  const { type } = join ?? scans(plan)[0] ?? plan;
  return type === 'Index Only Scan' ? 'Index Scan' : type;
}

function accessPaths(plan: Plan): Map<string, string> {
  const byTable = new Map<string, Set<string>>();
  for (const scan of scans(plan)) {
    const index = planNodes(scan).find((node) => node.index)?.index;
    const path = scan.type === 'Seq Scan' || !index ? scan.type : `${scan.type} using \`${index}\``;
    byTable.set(scan.table ?? '', (byTable.get(scan.table ?? '') ?? new Set<string>()).add(path));
  }
  return new Map([...byTable].map(([table, paths]) => [table, [...paths].sort().join(' and ')]));
}

/** One or more sentences on what changed between two plans, or null when they read their tables alike. */
export function describePlanChange(before: Plan, after: Plan): string | null {
  const old = accessPaths(before);
  const changes = [...accessPaths(after)]
    .filter(([table, path]) => old.get(table) !== path)
    .map(([table, path]) =>
      old.has(table)
        ? `\`${table}\` was read by ${old.get(table)}, and now by ${path}.`
        : `\`${table}\` is now read, by ${path}.`,
    );
  const subplans = (plan: Plan): number => planNodes(plan).filter((node) => node.relationship === 'SubPlan').length;
  if (subplans(after) > subplans(before)) changes.push('A subquery now runs as a subplan.');
  if (changes.length === 0 && planFamily(before) !== planFamily(after)) {
    changes.push(`The plan went from ${planFamily(before)} to ${planFamily(after)}.`);
  }
  return changes.slice(0, 3).join(' ') || null;
}

import { type Clone } from '../../clone-provisioning/engine.js';
import type { ExplainOptions, Plan, PlanNode } from '../../clone-provisioning/plan.js';

/** Plans one statement. Throws the engine's SqlError. */
export function explain(clone: Clone, sql: string, options: ExplainOptions = {}): Promise<Plan> {
  return clone.dialect.explain(clone, sql, options);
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
  const { type, words } = join ?? scans(plan)[0] ?? plan;
  return words ?? (type === 'Index Only Scan' ? 'Index Scan' : type);
}

function accessPaths(plan: Plan): Map<string, string> {
  const byTable = new Map<string, Set<string>>();
  for (const scan of scans(plan)) {
    const index = planNodes(scan).find((node) => node.index)?.index;
    const path = `${scan.words ?? scan.type}${scan.type === 'Seq Scan' || !index ? '' : ` using \`${index}\``}`;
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

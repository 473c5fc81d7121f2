import { SqlError } from '../clone-provisioning/engine.js';
import type { Plan, PlanNode } from '../clone-provisioning/plan.js';
import { rolledBack } from '../clone-provisioning/rolled-back.js';
import type { Diagnosis, KeyFact } from '../schemas/optimization.js';
import { parseOne } from '../sql/parse.js';
import { explain, planNodes } from '../verify/statement/plan.js';
import { claimOf, factOf } from './gate/premises.js';
import type { ProposedRewrite } from './gate/proposals.js';
import { equatedColumns, matchedKey, premiseOf } from './query/facts.js';
import { joinsOf } from './query/joins.js';
import { Query } from './query/query.js';
import type { Premise } from './query/rule.js';
import type { Bench, Run } from './gate/run.js';

const MAX_NOTES = 4;
const MAX_FACTS = 12;
/** Generated rows can make a query far slower than it really is, which says nothing against rewriting it. */
const GENERATED_LIMIT_MS = 2_000;

const count = (value: number): string => Math.round(value).toLocaleString('en-US');

function noteOn(node: PlanNode, totalMs: number): string | null {
  const { type, table, relationship, actual, children } = node;
  if (!actual || actual.ms < totalMs / 5) return null;
  const share = `${count(Math.min(100, (actual.ms / totalMs) * 100))}% of the time`;
  const ownMs = actual.ms - children.reduce((sum, child) => sum + (child.actual?.ms ?? 0), 0);
  if (relationship === 'SubPlan' && actual.loops > 1)
    return `A subquery runs ${count(actual.loops)} times, taking ${share}.`;
  if (ownMs < totalMs / 5) return null;
  const what = table ? `${type} on \`${table}\`` : type;
  if (actual.rowsRemoved > actual.rows)
    return `${what} throws away ${count(actual.rowsRemoved)} rows to keep ${count(actual.rows)}.`;
  return `${what} takes ${count(Math.min(100, (ownMs / totalMs) * 100))}% of the time, for ${count(actual.rows)} rows.`;
}

/** Where a plan that was run spent its time. */
export function planNotes(plan: Plan): string[] {
  const notes = planNodes(plan).flatMap((node) => noteOn(node, Math.max(plan.actual?.ms ?? 0, 1e-3)) ?? []);
  return [...new Set(notes)].slice(0, MAX_NOTES);
}

/** What the rules could do. One that needs more than the constraints give says so, and is not stated as a fact. */
export function patternsOf(proposals: ProposedRewrite[]): Diagnosis['patterns'] {
  const patterns = proposals.map(({ rule, description, premises }) => {
    const unmet = premises.filter(({ guaranteed }) => !guaranteed).map(claimOf);
    const caveat = `. That is safe only if ${unmet.join(' and ')}, which no constraint guarantees`;
    return { rule, description: unmet.length > 0 ? description + caveat : description };
  });
  return [...new Map(patterns.map((pattern) => [pattern.description, pattern])).values()];
}

/** Runs a statement for its plan. Throws when it fails, or passes the engine's own time limit. */
export async function analyzedPlan({ clone, origin, values: [params] }: Bench, sql: string): Promise<Plan> {
  const isCapped = origin === 'generated' && (clone.timeoutMs ?? Infinity) > GENERATED_LIMIT_MS;
  try {
    const timeoutMs = isCapped ? GENERATED_LIMIT_MS : undefined;
    return await rolledBack(clone, () => explain(clone, sql, { params, analyze: true, timeoutMs }));
  } catch (error) {
    // A value of our choosing may fail where the author's would not.
    const isOurDoing =
      error instanceof SqlError && (error.hitLimit ? isCapped : origin === 'generated' || !!params?.length);
    if (isOurDoing) return explain(clone, sql);
    throw error;
  }
}

/** Whether each joined table is matched on a unique key. */
function joinKeyPremises(query: Query): Premise[] {
  return query.selects.flatMap((select) =>
    (joinsOf(query, select)?.links ?? []).flatMap(({ source, terms }) => {
      const key = matchedKey(query, source, terms);
      const columns =
        key?.columns ??
        equatedColumns(
          query,
          source,
          terms.filter(({ pair }) => pair),
          () => true,
        );
      return premiseOf('unique', source, columns, !!key);
    }),
  );
}

/** What the rewrites rely on and what the joins' keys are like, with what a constraint guarantees kept apart. */
export async function keyFacts(run: Run, proposals: ProposedRewrite[], bench: Bench | null): Promise<KeyFact[]> {
  const { sql } = run.side;
  const joinKeys = bench ? joinKeyPremises(new Query(sql, parseOne(sql), run.testbed.catalog)) : [];
  const premises = new Map(
    [...proposals.flatMap((one) => one.premises), ...joinKeys].map((one) => [claimOf(one), one]),
  );
  const facts: KeyFact[] = [];
  for (const premise of [...premises.values()].slice(0, MAX_FACTS))
    facts.push(await factOf(premise, bench?.origin === 'user' && run.hasTime() ? bench.clone : null));
  return facts;
}

import { rolledBack } from '../../../clone-provisioning/rolled-back.js';
import { isSmall } from '../../../migrations/hazards/blocking.js';
import { problem } from '../../../schemas/new-problem.js';
import { describeTiming } from '../../../schemas/wording.js';
import { tryParse } from '../../../sql/parse.js';
import { tablesOf, throughViews } from '../../../sql/tables.js';
import { planNodes, explain } from '../../../verify/statement/plan.js';
import { measurePair } from '../../../verify/timing/measure.js';
import { type Result, type SingleCheck, skip } from '../../comparison/check.js';
import { type Comparison, type Side, isPlanned, textOf } from '../../comparison/comparison.js';
import type { Database } from '../../comparison/database.js';

/** Twice as slow. */
const SPEEDUP_LIMIT = 0.5;

/** A statement that failed or did not finish is not worth more of the budget. */
export function hasFailed({ problems, evidence: { rows } }: Required<Result>): boolean {
  const failed = problems.some(({ code }) => ['query_fails', 'write_unverified'].includes(code));
  const didNotFinish = rows
    ? rows.reason === 'timeout' && !rows.cut_short
    : problems.some(({ code }) => code === 'unverifiable');
  return failed || didNotFinish;
}

/** How a statement would reach its rows if its tables were large. An index may be made anew under its old name. */
async function accessOf(side: Side): Promise<string> {
  const { testbed } = side;
  if (!testbed.engine.can.adviseIndexes) return '';
  const plan = await testbed.withSchema((clone) =>
    rolledBack(clone, async () => {
      await clone.query('SET LOCAL enable_seqscan = off');
      return explain(clone, textOf(side).sql);
    }),
  );
  const indexes = testbed.catalog.tables.flatMap((table) => table.indexes);
  const definitionOf = (index: string | null): string | undefined =>
    indexes.find(({ name }) => name === index)?.definition;
  return JSON.stringify(
    planNodes(plan).map(({ type, table, index, conditions }) => [type, table, definitionOf(index), conditions]),
  );
}

/** Whether the schema's change took an index from the statement's tables, or changed a type or a view there. */
function mayBeSlowed({ statement: { sql } }: Side, { base: { catalog }, schemaChange }: Database): boolean {
  const tree = tryParse(sql);
  if (!tree || !schemaChange) return false;
  const tables = tablesOf(tree, catalog);
  const stored = throughViews(tables, catalog).filter(({ kind }) => kind !== 'view');
  return (
    tables.some((key) => schemaChange.differences.mayBeSlower.includes(key)) &&
    !stored.every(({ key }) => isSmall(key, schemaChange))
  );
}

function untimed({ place, cause }: Comparison, deadline: number | null): Result {
  const isLate = deadline === null || Date.now() >= deadline;
  if (cause) return skip(isLate ? 'budget' : 'not_timed', `${cause.name} changes its plan, and it was not timed.`);
  if (isLate) return skip('budget', 'The budget ran out before it was timed.');
  return { notes: [`\`${place.id}\` was not timed: it did not run on the rows and values tried.`] };
}

/** Times the two sides, whether or not their rows differ. An untouched statement is timed when its plan changed. */
export const slower: SingleCheck = {
  doing: 'Timing',
  stage: 'speed',
  // A dbt model runs on a warehouse, of whose speed a clone says nothing.
  appliesTo: ({ before, after, cause, downstream }, database) =>
    !downstream && isPlanned(before) && isPlanned(after) && (!cause || mayBeSlowed(after, database)),
  async run(comparison, { deadline, resultOf }) {
    const [before, after, cause] = [comparison.before as Side, comparison.after as Side, comparison.cause];
    if (hasFailed(resultOf(comparison)) || (cause && (await accessOf(before)) === (await accessOf(after)))) return {};
    const pair = { before: textOf(before), after: textOf(after) };
    const measured =
      deadline !== null &&
      (await measurePair(before.testbed, pair, { afterTestbed: after.testbed, deadline, isCoarse: true }));
    if (!measured) return untimed(comparison, deadline);

    const { timing, planChange } = measured;
    if (timing.verdict !== 'slower' || timing.speedup > SPEEDUP_LIMIT) return { evidence: { timing } };
    const verdict = `${cause?.name ?? 'This change'} makes the statement slower. It ran ${describeTiming(timing)}.`;
    const advice = cause
      ? { action: 'Keep the index that it used, or add one that serves it.', related: cause.pointAt(planChange ?? '') }
      : { action: 'Check its plan on data of production size.' };
    return { evidence: { timing }, problems: [problem('slower', `${verdict} ${planChange ?? ''}`.trim(), advice)] };
  },
};

import { WRITE_BLOCKING_LOCKS } from '../../../migrations/observe/locks.js';
import type { ObservedStep } from '../../../migrations/observe/observer.js';
import { boundaryOf } from '../../../migrations/observe/transactions.js';
import { traitsOf } from '../../../verify/concurrency/units/traits.js';
import { type Unit, type Versions, inTransaction } from '../../../verify/concurrency/units/unit.js';
import { type CheckContext, type JointCheck, type Judged, type Result } from '../../comparison/check.js';
import type { Comparison } from '../../comparison/comparison.js';
import { tablesOfUnit, unitsUsing } from '../../units/repository-units.js';
import { isObserved, stepOf } from '../migrations/observed-steps.js';
import { NO_SERVER, NO_TIME, raceResult, typed, unlessRefused, withSeveralSessions } from './two-sessions.js';

const MAX_UNITS = 6;
/** The server looks for a deadlock after this long, by default. A migration that gives up sooner causes none. */
const DEADLOCK_TIMEOUT = '1s';

/** The locks that a step is the first to take, of those that can keep the application waiting. */
function newLocks(step: ObservedStep, steps: ObservedStep[]): string[] {
  const held = steps[steps.indexOf(step) - 1]?.effect?.locks ?? {};
  return Object.entries(step.effect?.locks ?? {})
    .filter(
      ([table, mode]) => held[table] !== mode && (mode === 'RowExclusiveLock' || WRITE_BLOCKING_LOCKS.includes(mode)),
    )
    .map(([table]) => table);
}

async function givesUpEarly(steps: ObservedStep[], { base, schemaChange }: CheckContext): Promise<boolean> {
  const all = schemaChange?.observed?.observation.steps ?? [];
  const first = steps.find((step) => newLocks(step, steps).length > 0) as ObservedStep;
  const setting = all
    .slice(0, all.indexOf(first))
    .findLast(
      ({ statement: { tree } }) => tree && 'VariableSetStmt' in tree && tree.VariableSetStmt.name === 'lock_timeout',
    );
  if (!setting || !first.effect?.hasLockTimeout) return false;
  const sql = `${setting.statement.sql}\n; SELECT current_setting('lock_timeout')::interval < '${DEADLOCK_TIMEOUT}'`;
  const [result] = await base.withSchema((clone) => clone.batch([{ sql }]));
  return result !== undefined && 'rows' in result && result.rows[0]?.[0] === 't';
}

async function judgeTransaction(steps: ObservedStep[], context: CheckContext): Promise<Result> {
  const { catalog } = context.base;
  const taken = steps.flatMap((step) => newLocks(step, steps));
  const blocks = Object.values(
    steps.findLast(({ effect }) => effect?.locksSeen && Object.keys(effect.locks).length > 0)?.effect?.locks ?? {},
  ).some((mode) => WRITE_BLOCKING_LOCKS.includes(mode));
  if (
    taken.length < 2 ||
    !blocks ||
    steps.some(({ outcome, statement }) => outcome !== 'ran' || statement.copyData !== undefined)
  )
    return {};
  // A deadlock takes two locks on each side.
  const atRisk = (await unitsUsing([...new Set(taken)], 'base', context))
    .map(({ after }) => ({
      after,
      traits: traitsOf(after, catalog),
      met: taken.filter((key) => tablesOfUnit(after, catalog).includes(key)),
    }))
    .filter(({ traits, met }) => met.length > 1 && !traits.isPlain && (traits.writes || new Set(met).size > 1))
    .sort((a, b) => Number(b.traits.writes) - Number(a.traits.writes))
    .slice(0, MAX_UNITS);
  if (atRisk.length === 0 || (await givesUpEarly(steps, context))) return {};
  if (context.deadline === null) return NO_TIME;

  const [{ statement: first }] = steps as [ObservedStep];
  const pending = context.schemaChange?.plan.pending ?? [];
  const testbed = await withSeveralSessions(
    await context.base.migrate(pending.slice(0, Math.max(0, pending.indexOf(first.script)))),
    context,
  );
  if (!testbed) return NO_SERVER;
  const statements = steps
    .filter(({ statement }) => !boundaryOf(statement))
    .map((step) => ({ sql: step.statement.sql, paramNames: [], isAside: newLocks(step, steps).length === 0 }));
  const migration: Unit = {
    name: 'the migration',
    kind: 'migration',
    statements: inTransaction(statements, null, 'ROLLBACK'),
  };
  const unit: Versions = { before: null, after: migration };
  const others = [];
  for (const { after } of atRisk) others.push(await typed({ before: null, after }, { ...context, head: context.base }));
  const { findRace } = await import('../../../verify/concurrency/races/find-race.js');
  const { found, gap } = await findRace({ base: testbed, head: testbed }, unit, others, context.deadline);
  if (!found) return gap ? NO_TIME : {};
  const { evidence, problems = [] } = raceResult(found, unit);
  const action =
    'Lock the tables in the order that the application does, change one in each transaction, or set a `lock_timeout` under a second and retry.';
  // A single read holds one table without the other for only a moment.
  const severity = traitsOf(found.other.after, catalog).writes ? ('warning' as const) : ('note' as const);
  return { evidence, problems: problems.map((one) => ({ ...one, action, severity })) };
}

/** Runs each transaction of a deploy against the code that is live meanwhile, and reports a deadlock between them. */
export const besideTraffic: JointCheck = {
  doing: 'Running the application beside',
  stage: 'correctness',
  appliesTo: isObserved,
  async runAll(comparisons, context) {
    const judged: Judged[] = [];
    for (const transaction of new Set(comparisons.map((one) => stepOf(one).transaction))) {
      const own = comparisons.filter((one) => stepOf(one).transaction === transaction);
      const steps = own.map(stepOf);
      const result = await unlessRefused('It was not run beside the application', () =>
        judgeTransaction(steps, context),
      );
      const lockers = own.filter((one) => newLocks(stepOf(one), steps).length > 0);
      const sent = result.evidence?.race?.timeline.findLast(({ session, sql }) => session === 'A' && sql)?.sql;
      if (lockers.length > 0)
        judged.push({
          comparison: (lockers.find(({ place }) => place.sql === sent) ?? lockers.at(-1)) as Comparison,
          result,
        });
    }
    return judged;
  },
};

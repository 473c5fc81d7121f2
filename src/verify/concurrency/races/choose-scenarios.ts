import type { Dataset } from '../../search/model/model.js';
import { type Lock, isFirm, locksTaken } from '../locks/observe-locks.js';
import { type Program, workOf } from '../units/program.js';
import type { Params, SearchSpace } from '../scenarios/search-space.js';
import { type OneSession, progressOf, shapeOf, spread } from '../scenarios/try-alone.js';

/** Rows, and values for two sessions, each of which has work to do on them. */
export interface Scenario {
  dataset: Dataset;
  params: [Params, Params];
  /** Statements for a third session, each of which takes a lock that both will want. */
  holds: string[];
}

interface Candidate extends Scenario {
  kind: string;
  shape: string;
  /** The second session fares otherwise when the first has run. */
  isAffected: boolean;
  /** The fewest rows that either writes. */
  rowsWritten: number;
  progress: number;
}

const MAX_DATASETS = 24;
const MAX_WITH_HOLDS = 3;
const MAX_HOLDS = 3;

function holdsFor([first = [], second = []]: Lock[][], sharesFirst: boolean): string[] {
  const common = first.filter(({ id, take }) => take && second.some((one) => one.id === id));
  const statements = (mode: 'UPDATE' | 'SHARE'): string[] =>
    common.slice(0, MAX_HOLDS).flatMap(({ take }) => take?.(mode) ?? []);
  return [...(common.length > 1 ? statements('UPDATE') : []), ...(sharesFirst ? statements('SHARE') : [])];
}

/** A lock can be held only against a statement that takes several, or one that it strengthens later. */
async function addHolds(session: OneSession, programs: [Program, Program], scenarios: Candidate[]): Promise<void> {
  if (programs.some(({ unit }) => unit.kind === 'migration')) return;
  const sharesFirst = programs.some(
    ({ traits }) => traits.says('share') || traits.says('pg_advisory_xact_lock_shared'),
  );
  for (const scenario of scenarios) {
    await session.load(scenario.dataset, programs[0]);
    const locks = [];
    for (const [i, program] of programs.entries())
      locks.push((await locksTaken(session, program, scenario.params[i] as Params)).locks.filter(isFirm));
    scenario.holds = holdsFor(locks, sharesFirst);
  }
}

/** Tries many in one session, which is cheap, and keeps a few of each kind. Those where the two affect each other come first. */
export async function chooseScenarios(
  session: OneSession,
  space: SearchSpace,
  programs: [Program, Program],
  datasets: Dataset[],
  count: number,
): Promise<Scenario[]> {
  const [first, second] = programs;
  const fitting = spread(
    await session.fitting(first, datasets),
    ({ run, dataset }) => `${shapeOf(run)} ${dataset.rows.length}`,
    MAX_DATASETS,
  );
  const candidates: Candidate[] = [];
  for (const { dataset, run } of fitting) {
    await session.load(dataset, first);
    for (const [kind, params] of space.secondParams(first, second, dataset)) {
      const alone = await session.run(second, params);
      await session.undo();
      if (progressOf(alone) === 0) continue;
      await session.run(first, dataset.params);
      const later = await session.run(second, params);
      await session.undo();
      const [before, after] = [alone, later].map((one) =>
        JSON.stringify([shapeOf(one), workOf(second).map((step) => one.rowsOf(step))]),
      );
      const shape = [run, alone, later].map(shapeOf).join();
      candidates.push({
        dataset,
        params: [dataset.params, params],
        holds: [],
        kind,
        shape,
        isAffected: before !== after,
        progress: progressOf(alone),
        rowsWritten: Math.min(run.rowsWritten, alone.rowsWritten),
      });
    }
  }
  const most = Math.max(...candidates.map(({ progress }) => progress));
  const ranked = candidates
    .filter(({ progress }) => progress === most)
    .sort((a, b) => Number(b.isAffected) - Number(a.isAffected));
  const chosen = spread(ranked, ({ kind, shape, isAffected }) => `${kind} ${shape} ${isAffected}`, count);
  // A deadlock needs two rows that both want, however the two affect each other.
  const widest = ranked.toSorted((a, b) => Math.min(b.rowsWritten, MAX_HOLDS) - Math.min(a.rowsWritten, MAX_HOLDS));
  const ofKind = (wanted: string, limit: number): Candidate[] =>
    spread(
      widest.filter(({ kind }) => kind === wanted),
      ({ shape }) => shape,
      limit,
    );
  const held = [...ofKind('reversed', MAX_WITH_HOLDS), ...ofKind('same', MAX_WITH_HOLDS - 1)];
  await addHolds(session, programs, held);
  return [...new Set([...chosen, ...held])];
}

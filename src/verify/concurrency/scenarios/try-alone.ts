import { type Clone, SqlError } from '../../../clone-provisioning/engine.js';
import { setSequences } from '../../run/effects.js';
import { runAll } from '../../run/transaction.js';
import type { Dataset } from '../../search/model/model.js';
import type { Program } from '../units/program.js';
import { Run } from '../units/run.js';
import type { Params, SearchSpace } from './search-space.js';

/** Past the keys of searched rows. */
const FIRST_NEW_KEY = 1001n;

export function startSequences(programs: Program[]): string[] {
  const sequences = new Map(programs.flatMap(({ effects }) => effects.sequences).map((one) => [one.name, one]));
  return setSequences(
    [...sequences.values()]
      .filter(({ max }) => max > FIRST_NEW_KEY * 10n)
      .map((one) => ({ ...one, next: FIRST_NEW_KEY })),
  );
}

/** How much of its work a run did: the statements that wrote or, having asked for a lock, found a row. 0 for none. */
export function progressOf(run: Run): number {
  if (run.error || (run.program.traits.writes && !run.hasWritten)) return 0;
  if (run.program.unit.kind === 'migration') return 1;
  const counts = ({ step, rowsWritten }: Run['sent'][number]): boolean =>
    rowsWritten > 0 ||
    (!step.writes &&
      (step.locks || !run.program.traits.writes) &&
      (run.rowsOf(step).length > 0 || 'LockStmt' in (step.tree ?? {})));
  return run.sent.filter(counts).length;
}

/** Values such as 0, -1 and '' distract a reader from the race. */
function oddness({ rows, params }: Dataset): number {
  return [...params, ...rows.flatMap(({ cells }) => cells)].filter(
    (value) => value != null && !/^([1-9]\d?|[a-z_]+)$/.test(value),
  ).length;
}

/** Runs units one at a time on one session, inside a transaction that the caller holds open. */
export class OneSession {
  private constructor(
    readonly clone: Clone,
    private readonly space: SearchSpace,
  ) {}

  static async open(clone: Clone, space: SearchSpace): Promise<OneSession> {
    await runAll(clone, ['SAVEPOINT empty']);
    return new OneSession(clone, space);
  }

  /** False when the engine refuses the rows. */
  async load(dataset: Dataset, { catalog }: Program): Promise<boolean> {
    const sql = ['ROLLBACK TO empty', ...this.space.loading(dataset, catalog), 'SAVEPOINT loaded'].join(';\n');
    return !((await this.clone.batch([{ sql }]))[0] instanceof SqlError);
  }

  /** Goes back to the rows as they were loaded. */
  undo(): Promise<void> {
    return runAll(this.clone, ['ROLLBACK TO loaded; SELECT pg_advisory_unlock_all()']);
  }

  run(program: Program, params: Params): Promise<Run> {
    return new Run(program, this.space.valuesOf(program, params), true).finish(this.clone);
  }

  /** The datasets on which a program does the most of its work, the smallest first. */
  async fitting(program: Program, datasets: Dataset[]): Promise<{ dataset: Dataset; run: Run }[]> {
    const tried = [];
    for (const dataset of datasets.toSorted((a, b) => a.rows.length - b.rows.length || oddness(a) - oddness(b)))
      if (await this.load(dataset, program)) tried.push({ dataset, run: await this.run(program, dataset.params) });
    await runAll(this.clone, ['ROLLBACK TO empty; SELECT pg_advisory_unlock_all()']);
    const most = Math.max(1, ...tried.map(({ run }) => progressOf(run)));
    return tried.filter(({ run }) => progressOf(run) === most);
  }
}

/** Tells apart runs that took different ways. */
export function shapeOf({ sent, error }: Run): string {
  return JSON.stringify([
    error?.code,
    sent.map(({ result, rowsWritten }) => [rowsWritten, result instanceof SqlError || result?.count]),
  ]);
}

/** Up to `count` items, taking from each group in turn. */
export function spread<T>(items: T[], groupOf: (item: T) => string, count: number): T[] {
  const seen = new Map<string, number>();
  const ranked = items.map((item) => {
    const group = groupOf(item);
    return { item, rank: seen.set(group, (seen.get(group) ?? 0) + 1).get(group) ?? 0 };
  });
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .slice(0, count)
    .map(({ item }) => item);
}

import { SqlError } from '../../../clone-provisioning/engine.js';
import type { Row } from '../../../schemas/rows.js';
import { replaceParams } from '../../run/params.js';
import type { PreparedSide, PreparedPair } from '../../run/prepare-pair.js';
import type { Budget } from '../trials/budget.js';
import type { DatasetGenerator } from '../trials/generator.js';
import type { TrialRunner } from '../trials/trial-runner.js';
import type { Dataset } from '../model/model.js';
import { valueSql } from '../values/value.js';
import { step } from './steps.js';
import { distanceTo, findProbes, type Probe } from './probes.js';

const [STARTS, STEPS_AT_ONCE] = [48, 16];
/** Without it a ratio is chased with ever more rows, coming ever nearer and never getting there. */
const COST_OF_SIZE = 0.01;
const [TRIES_PER_TARGET, MAX_IDLE_ROUNDS] = [5, 5];

interface MeasuredDataset {
  dataset: Dataset;
  rows: Row[];
}

type Target = Probe['targets'][number];
type Scored = MeasuredDataset & ReturnType<typeof distanceTo>;

/** The datasets whose distance to a target is known, the nearest first. */
function ranked(target: Target, measured: MeasuredDataset[]): Scored[] {
  const scored = measured.map((one) => {
    const { distance, gaps } = distanceTo(target, one.rows);
    return { ...one, gaps, distance: distance && distance + COST_OF_SIZE * Math.log1p(one.dataset.rows.length) };
  });
  return scored
    .filter(({ distance }) => distance < Infinity)
    .sort((a, b) => a.distance - b.distance || a.dataset.rows.length - b.dataset.rows.length);
}

/**
 * Reaches what chance rarely does, such as an average of exactly 4.5 over 20 rows. The engine measures how far a dataset
 * is from each bound, and the nearest of some small changes to it is the next to be changed.
 */
export class BoundSearch {
  constructor(
    private readonly runner: TrialRunner,
    private readonly generator: DatasetGenerator,
    private readonly budget: Budget,
  ) {}

  /** Gives each dataset that meets a target. `isStuck` says that the search so far has hardly reached a row. */
  async *seekBounds({ before, after }: PreparedPair, isStuck: boolean): AsyncGenerator<Dataset> {
    const bySlot = ({ sql, slots }: PreparedSide): string => replaceParams(sql, (n) => `$${(slots[n - 1] ?? 0) + 1}`);
    await this.runner.empty();
    const probes = await findProbes(this.runner, [before, after].map(bySlot), isStuck, (sql) =>
      this.withValues(sql, []),
    );
    const reached: Dataset[] = [];
    for (const probe of probes) {
      if (!this.budget.isLeft()) return;
      const fresh = Array.from({ length: STARTS }, () => this.generator.next(false));
      const starts = await this.measure(probe.sql, [...reached, ...fresh]);
      const open = new Set(probe.targets);
      // The targets take turns, so that one which can't be reached does not use up the trials.
      for (let turn = 0; turn < TRIES_PER_TARGET; turn++)
        for (const target of open) {
          const met = await this.toTarget(probe, target, ranked(target, starts)[turn]);
          if (!met) continue;
          open.delete(target);
          starts.push(met);
          reached.push(met.dataset);
          yield met.dataset;
        }
    }
  }

  private withValues(sql: string, values: Dataset['params']): string {
    if (this.runner.model.params.length === 0) return sql;
    return replaceParams(sql, (number) => {
      const type = this.runner.model.params[number - 1]?.type;
      return type ? `CAST(${valueSql(values[number - 1] ?? null, type)} AS ${type.type})` : 'NULL';
    });
  }

  private async measure(sql: string, datasets: Dataset[]): Promise<MeasuredDataset[]> {
    this.budget.spent += datasets.length;
    const results = await this.runner.run(datasets, ({ params }) => ({
      steps: [{ sql: this.withValues(sql, params) }],
      read: ([result]) => (!result || result instanceof SqlError ? [] : result.rows),
    }));
    return datasets.map((dataset, i) => ({ dataset, rows: results[i] ?? [] }));
  }

  private async toTarget({ sql, words }: Probe, target: Target, start?: Scored): Promise<MeasuredDataset | undefined> {
    let here = start;
    for (let idle = 0; here && here.distance > 0;) {
      if (idle === MAX_IDLE_ROUNDS || !this.budget.isLeft()) return undefined;
      const { dataset, gaps, distance } = here;
      const nearby = Array.from({ length: STEPS_AT_ONCE }, (_, i) =>
        this.generator.changed(dataset, (picker) => step(picker, { gap: gaps[i % gaps.length] ?? 1, words })),
      );
      const [best] = ranked(target, await this.measure(sql, nearby));
      idle = best && best.distance < distance - 1e-3 ? 0 : idle + 1;
      if (best && best.distance <= distance) here = best;
    }
    return here;
  }
}

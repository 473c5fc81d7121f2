import { SqlError } from '../../../clone-provisioning/engine.js';
import type { Row } from '../../../schemas/rows.js';
import { replaceParams } from '../../run/params.js';
import type { Runnable, Subject } from '../../run/subject.js';
import type { Explorer } from '../trials/explorer.js';
import type { TrialRunner } from '../trials/trial-runner.js';
import type { Draft } from '../model/model.js';
import { valueSql } from '../values/value.js';
import { step } from './steps.js';
import { distanceTo, findSlopes, type Slope } from './targets.js';

const [STARTS, STEPS_AT_ONCE] = [48, 16];
/** Without it a ratio is chased with ever more rows, coming ever nearer and never getting there. */
const COST_OF_SIZE = 0.01;
const [TRIES_PER_SUMMIT, MAX_IDLE_ROUNDS] = [5, 5];

interface Place {
  draft: Draft;
  rows: Row[];
}

type Target = Slope['targets'][number];
type Scored = Place & ReturnType<typeof distanceTo>;

/** The places from which a target can be seen, the nearest first. */
function ranked(target: Target, places: Place[]): Scored[] {
  const scored = places.map((place) => {
    const { distance, gaps } = distanceTo(target, place.rows);
    return { ...place, gaps, distance: distance && distance + COST_OF_SIZE * Math.log1p(place.draft.rows.length) };
  });
  return scored
    .filter(({ distance }) => distance < Infinity)
    .sort((a, b) => a.distance - b.distance || a.draft.rows.length - b.draft.rows.length);
}

/**
 * Reaches what chance rarely does, such as an average of exactly 4.5 over 20 rows. The engine measures how far a draft
 * is from each bound, and the nearest of some small changes to it is the next to be changed.
 */
export class Climber {
  trials = 0;

  constructor(
    private readonly runner: TrialRunner,
    private readonly explorer: Explorer,
    private readonly mayGoOn: (trials: number) => boolean,
  ) {}

  /** Gives each draft that meets an aim. `isStuck` says that the search so far has hardly reached a row. */
  async *climb({ before, after }: Subject, isStuck: boolean): AsyncGenerator<Draft> {
    const bySlot = ({ sql, slots }: Runnable): string => replaceParams(sql, (n) => `$${(slots[n - 1] ?? 0) + 1}`);
    await this.runner.empty();
    const slopes = await findSlopes(this.runner, [before, after].map(bySlot), isStuck, (sql) => this.bound(sql, []));
    const reached: Draft[] = [];
    for (const slope of slopes) {
      if (!this.mayGoOn(this.trials)) return;
      const fresh = Array.from({ length: STARTS }, () => this.explorer.next(false));
      const starts = await this.measure(slope.probe, [...reached, ...fresh]);
      const open = new Set(slope.targets);
      // The targets take turns, so that one which can't be reached does not use up the trials.
      for (let turn = 0; turn < TRIES_PER_SUMMIT; turn++)
        for (const target of open) {
          const top = await this.toTarget(slope, target, ranked(target, starts)[turn]);
          if (!top) continue;
          open.delete(target);
          starts.push(top);
          reached.push(top.draft);
          yield top.draft;
        }
    }
  }

  private bound(sql: string, values: Draft['params']): string {
    if (this.runner.model.params.length === 0) return sql;
    return replaceParams(sql, (number) => {
      const type = this.runner.model.params[number - 1]?.type;
      return type ? `CAST(${valueSql(values[number - 1] ?? null, type)} AS ${type.type})` : 'NULL';
    });
  }

  private async measure(probe: string, drafts: Draft[]): Promise<Place[]> {
    this.trials += drafts.length;
    const results = await this.runner.run(drafts, ({ params }) => ({
      steps: [{ sql: this.bound(probe, params) }],
      read: ([result]) => (!result || result instanceof SqlError ? [] : result.rows),
    }));
    return drafts.map((draft, i) => ({ draft, rows: results[i] ?? [] }));
  }

  private async toTarget({ probe, words }: Slope, target: Target, start?: Scored): Promise<Place | undefined> {
    let here = start;
    for (let idle = 0; here && here.distance > 0;) {
      if (idle === MAX_IDLE_ROUNDS || !this.mayGoOn(this.trials)) return undefined;
      const { draft, gaps, distance } = here;
      const nearby = Array.from({ length: STEPS_AT_ONCE }, (_, i) =>
        this.explorer.changed(draft, (picker) => step(picker, { gap: gaps[i % gaps.length] ?? 1, words })),
      );
      const [best] = ranked(target, await this.measure(probe, nearby));
      idle = best && best.distance < distance - 1e-3 ? 0 : idle + 1;
      if (best && best.distance <= distance) here = best;
    }
    return here;
  }
}

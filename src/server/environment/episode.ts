import { isDeepStrictEqual } from 'node:util';
import type { Plan } from '../../clone-provisioning/plan.js';
import { optionsFromConfig } from '../../optimize/gate/config-options.js';
import { rewriteBan } from '../../optimize/gate/guard.js';
import { judgeCandidate } from '../../optimize/gate/judge.js';
import { listProposals } from '../../optimize/gate/proposals.js';
import type { Premise } from '../../optimize/query/rule.js';
import type { Action, EpisodeState, LegalAction, Observation, StepResult } from '../../schemas/environment.js';
import { parseOne } from '../../sql/parse.js';
import { rowsForTiming } from '../../verify/timing/measure.js';
import type { Side } from '../../verify/run/pair.js';
import { whyNotPlainRead } from '../../sql/plain-read.js';
import { explain } from '../../verify/statement/plan.js';
import { sampleParams } from '../../verify/statement/sample-params.js';
import { timeRuns } from '../../verify/timing/timing.js';
import { RequestError } from '../requests/request-error.js';
import type { Workbench } from '../workbench/workbench.js';
import { hintsFor, takesHints, withHints, type Hint } from './hints.js';
import { observationVector } from './observation-vector.js';

/** A query as an episode holds it: its hints apart, so that rules see the author's text. */
interface Position {
  sql: string;
  hints: Hint[];
}

interface Move {
  action: LegalAction;
  to: Position | 'end';
  premises?: Premise[];
}

const SUBMIT: Move = {
  action: { action_id: 9, name: 'submit', params: {}, description: 'End the episode.', safe: true },
  to: 'end',
};
const PENALTIES = { changedResult: -1, refused: -0.1 };
const textOf = ({ sql, hints }: Position): string => withHints(sql, hints);

/** One query being made faster. A step counts only once the verifier has passed it. */
export class Episode {
  private position: Position;
  private moves: Move[] = [];
  private currentMs: number;
  private steps = 0;
  private totalReward = 0;
  private readonly applied: string[] = [];
  private outcome: Observation['outcome'] = null;

  private constructor(
    private readonly setting: { id: string; side: Side; maxSteps: number; baselineMs: number; canHint: boolean },
    private plan: Plan,
    private readonly workbench: Workbench,
  ) {
    this.position = { sql: setting.side.sql, hints: [] };
    this.currentMs = setting.baselineMs;
    this.moves = this.findMoves();
  }

  static async start(id: string, side: Side, maxSteps: number, workbench: Workbench): Promise<Episode> {
    const { testbed } = workbench;
    const ban = whyNotPlainRead(side.sql, testbed.catalog) ?? rewriteBan(parseOne(side.sql), testbed.catalog);
    if (ban) throw new RequestError(422, 'NOT_READ_ONLY', `An episode needs a plain SELECT. ${ban}`);
    return testbed.withRows(rowsForTiming([side.sql], testbed.catalog), async (clone) => {
      const [params] = await sampleParams(clone, testbed.catalog, side.sql, 1);
      const run = (): Promise<number> => timeRuns({ clone, sql: side.sql, params }, 1);
      const first = await run();
      // The first run warms the cache. A long one gains little from that, and is not repeated.
      const baselineMs = first > 1000 ? first : Math.min(await run(), await run());
      const setting = { id, side, maxSteps, baselineMs, canHint: await takesHints(clone) };
      return new Episode(setting, await explain(clone, side.sql), workbench);
    });
  }

  async step(action: Action): Promise<StepResult> {
    const move = this.choose(action);
    const reward = move.to === 'end' ? 0 : await this.tryMove(move, move.to);
    if (move.to === 'end') this.outcome = { kept: true, reason: 'Submitted.' };
    this.steps++;
    this.totalReward += reward;
    const done = move.to === 'end' || this.steps >= this.setting.maxSteps;
    if (done) this.moves = [];
    return { observation: this.observe(), reward, done };
  }

  observe(): Observation {
    const { id, baselineMs, maxSteps } = this.setting;
    const { plan, currentMs, moves } = this;
    return {
      episode_id: id,
      current_query: textOf(this.position),
      observation_vector: observationVector({
        plan,
        baselineMs,
        currentMs,
        stepsLeft: maxSteps - this.steps,
        legalCount: moves.length,
      }),
      legal_actions: moves.map(({ action }) => action),
      explain_plan: plan,
      outcome: this.outcome,
    };
  }

  state(): EpisodeState {
    const { id, side, baselineMs } = this.setting;
    return {
      episode_id: id,
      original_query: side.sql,
      current_query: textOf(this.position),
      baseline_time_ms: baselineMs,
      current_time_ms: this.currentMs,
      rewrites_applied: [...this.applied],
      step_count: this.steps,
      total_reward: this.totalReward,
      improvement_pct: 100 * (1 - this.currentMs / baselineMs),
      done: this.moves.length === 0,
    };
  }

  private findMoves(): Move[] {
    const { sql, hints } = this.position;
    const { catalog } = this.workbench.testbed;
    const rewrites = listProposals(sql, catalog).map(
      ({ action, params, description, safe, premises, sql: text }): Move => {
        return {
          action: { action_id: action.id, name: action.name, params, description, safe },
          to: { sql: text, hints },
          premises,
        };
      },
    );
    const hinted = (this.setting.canHint ? hintsFor(parseOne(sql), catalog) : [])
      .filter(({ subject }) => !hints.some((given) => given.subject === subject))
      .map((hint): Move => ({ action: hint.action, to: { sql, hints: [...hints, hint] } }));
    return [...hinted, ...rewrites, SUBMIT].sort(
      (a, b) => a.action.action_id - b.action.action_id || Number(b.action.safe) - Number(a.action.safe),
    );
  }

  private choose({ action_id: id, params }: Action): Move {
    if (this.moves.length === 0)
      throw new RequestError(409, 'EPISODE_DONE', 'This episode has ended. Start another with reset.');
    const instances = this.moves.filter(({ action }) => action.action_id === id);
    const asked = Object.entries(params ?? {});
    const move = instances.find(({ action }) =>
      asked.every(([key, value]) => isDeepStrictEqual(action.params[key], value)),
    );
    if (move) return move;
    const legal = instances.length
      ? `takes one of these params: ${JSON.stringify(instances.map(({ action }) => action.params))}`
      : `does not apply here. The legal ids are ${[...new Set(this.moves.map(({ action }) => action.action_id))].join(', ')}`;
    throw new RequestError(400, 'ILLEGAL_ACTION', `Action ${id} ${legal}.`);
  }

  /** Gives the reward: the time saved, as a share of the baseline. A change within the noise earns nothing. */
  private async tryMove({ action, premises }: Move, to: Position): Promise<number> {
    const { testbed, config, budgetSeconds } = this.workbench;
    const options = {
      ...optionsFromConfig(config),
      mode: 'verified' as const,
      deadline: Date.now() + budgetSeconds * 1000,
    };
    const from = { ...this.setting.side, sql: textOf(this.position) };
    const { verdict, reason, timing } = await judgeCandidate(
      testbed,
      from,
      { source: action.name, sql: textOf(to), premises },
      options,
    );
    this.outcome = { kept: timing !== null, reason };
    if (!timing)
      return verdict === 'ROW_DIFF' || verdict === 'SCHEMA_DIFF' ? PENALTIES.changedResult : PENALTIES.refused;

    this.plan = await testbed.withRows(rowsForTiming([to.sql], testbed.catalog), (clone) => explain(clone, textOf(to)));
    const before = this.currentMs;
    if (timing.verdict !== 'no_change') this.currentMs /= timing.speedup;
    this.position = to;
    this.moves = this.findMoves();
    this.applied.push(action.name);
    return (before - this.currentMs) / this.setting.baselineMs;
  }
}

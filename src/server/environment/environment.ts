import { randomUUID } from 'node:crypto';
import type { Action, EpisodeState, ResetRequest, StepResult } from '../../schemas/environment.js';
import { readQuery } from '../requests/read-query.js';
import { RequestError } from '../requests/request-error.js';
import type { Turns } from '../requests/turns.js';
import type { Workbench } from '../workbench/workbench.js';
import { Episode } from './episode.js';

const DEFAULTS = { maxSteps: 10, maxEpisodes: 100, idleSeconds: 900 };

/** The episodes in play. */
export class Environment {
  private readonly episodes = new Map<string, { episode: Episode; usedAt: number }>();
  private readonly limits: typeof DEFAULTS;

  constructor(
    private readonly workbench: Workbench,
    private readonly turns: Turns,
  ) {
    const {
      maxSteps = DEFAULTS.maxSteps,
      maxEpisodes = DEFAULTS.maxEpisodes,
      idleSeconds = DEFAULTS.idleSeconds,
    } = workbench.environment ?? {};
    this.limits = { maxSteps, maxEpisodes, idleSeconds };
  }

  async reset({ query, episode_id: given, seed }: ResetRequest): Promise<StepResult> {
    const { samples } = this.workbench;
    const text = query ?? samples[(seed ?? 0) % samples.length]?.query;
    if (text === undefined) throw new RequestError(400, 'VALIDATION_ERROR', 'query: give the SELECT to optimize.');
    const side = await readQuery(text, 'query');
    const id = given ?? randomUUID();
    return this.turns.take(async () => {
      this.makeRoomFor(id);
      const episode = await Episode.start(id, side, this.limits.maxSteps, this.workbench);
      this.episodes.set(id, { episode, usedAt: Date.now() });
      return { observation: episode.observe(), reward: 0, done: false };
    });
  }

  step(id: string, action: Action): Promise<StepResult> {
    const episode = this.find(id);
    return this.turns.take(() => episode.step(action));
  }

  state(id: string): EpisodeState {
    return this.find(id).state();
  }

  end(id: string): void {
    this.episodes.delete(id);
  }

  private expire(): void {
    const oldest = Date.now() - this.limits.idleSeconds * 1000;
    for (const [id, { usedAt }] of this.episodes) if (usedAt < oldest) this.end(id);
  }

  private find(id: string): Episode {
    this.expire();
    const entry = this.episodes.get(id);
    if (!entry)
      throw new RequestError(
        404,
        'SESSION_ERROR',
        'There is no such episode; it may have expired. Start one with reset.',
      );
    entry.usedAt = Date.now();
    return entry.episode;
  }

  /** A finished episode gives way to a new one; one in play never does. */
  private makeRoomFor(id: string): void {
    this.expire();
    if (this.episodes.has(id) || this.episodes.size < this.limits.maxEpisodes) return;
    const finished = [...this.episodes].find(([, { episode }]) => episode.state().done);
    if (!finished)
      throw new RequestError(
        429,
        'CAPACITY_REACHED',
        `${this.limits.maxEpisodes} episodes are in play. Submit one, or wait for one to expire.`,
      );
    this.end(finished[0]);
  }
}

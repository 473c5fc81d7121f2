import type {
  Action,
  EpisodeState,
  LegalAction,
  Observation,
  ResetRequest,
  StepResult,
} from '../../schemas/environment.js';

export type { Action, EpisodeState, LegalAction, Observation, ResetRequest, StepResult };

/** Plays episodes against `querydoc serve`. A refused request rejects with the server's message and `code`. */
export class EnvironmentClient {
  constructor(private readonly url = 'http://127.0.0.1:8000') {}

  reset(request: ResetRequest = {}): Promise<StepResult> {
    return this.call('/reset', request);
  }

  step(episodeId: string, { action_id, params }: Action): Promise<StepResult> {
    return this.call('/step', { episode_id: episodeId, action: { action_id, params } });
  }

  state(episodeId: string): Promise<EpisodeState> {
    return this.call(`/state?episode_id=${encodeURIComponent(episodeId)}`);
  }

  private async call<T>(path: string, body?: object): Promise<T> {
    const post = body && {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    };
    const response = await fetch(new URL(path, this.url), post);
    const document = (await response.json()) as T & { error?: string; code?: string };
    if (!response.ok) throw Object.assign(new Error(document.error), { code: document.code });
    return document;
  }
}

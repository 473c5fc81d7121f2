import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/rest';
import { RateLimited, rateLimitWait, statusOf } from './request-errors.js';
import { retrying } from './retrying.js';

const ANSWER_MS = 30_000;
const DOWNLOAD_MS = 120_000;
const MAX_PAUSES = 5;
/** A new token can take 5 s to work everywhere, so it is tried again after each of these. */
const NEW_TOKEN_PAUSES_MS = [1000, 2000, 3000];

interface ClientOptions {
  baseUrl: string;
  /** Gives a token. With `refresh`, the last one was turned down. */
  token(refresh: boolean): Promise<string>;
  /** A rate limit that lasts longer than this throws `RateLimited`. */
  maxWaitMs: number;
  signal?: AbortSignal;
  /** What is left of a rate limit that another client met. */
  pausedFor?(): Promise<number>;
  onRateLimit?(waitMs: number): Promise<void>;
  /** May throw, to stop the write. */
  beforeWrite?(): Promise<void>;
}

export interface Repository {
  github: Octokit;
  at: { owner: string; repo: string };
}

/** A client that renews its token, waits out rate limits and repeats reads. It never resends a write after a 5xx. */
export function createClient(options: ClientOptions): Octokit {
  const quiet = (): void => {};
  const github = new Octokit({
    baseUrl: options.baseUrl,
    userAgent: 'querydoc',
    log: { debug: quiet, info: quiet, warn: quiet, error: quiet },
  });

  github.hook.wrap('request', (send, request) => {
    const once = async (token: string): Promise<Awaited<ReturnType<typeof send>>> => {
      const streamed = request.request?.parseSuccessResponseBody === false;
      request.headers.authorization = `${token.split('.').length === 3 ? 'bearer' : 'token'} ${token}`;
      if (request.method !== 'GET') await options.beforeWrite?.();
      request.request = { ...request.request, signal: AbortSignal.timeout(streamed ? DOWNLOAD_MS : ANSWER_MS) };
      const response = await send(request);
      if (!streamed && isCutOff(response))
        throw Object.assign(new Error("GitHub's answer was cut off."), { status: 502 });
      return response;
    };
    return request.method === 'GET' ? retrying(() => untilAdmitted(once, options)) : untilAdmitted(once, options);
  });
  return github;
}

/** A request that met a 401 or a rate limit was not carried out, so even a write can be sent again. */
async function untilAdmitted<T>(send: (token: string) => Promise<T>, options: ClientOptions): Promise<T> {
  let renewed: string | undefined;
  let wait = (await options.pausedFor?.()) ?? 0;
  const newTokenPauses = [...NEW_TOKEN_PAUSES_MS];
  for (let pauses = 0; ;) {
    if (wait > options.maxWaitMs || pauses > MAX_PAUSES) throw new RateLimited(wait);
    if (wait > 0) await sleep(wait, null, { signal: options.signal });
    options.signal?.throwIfAborted();
    const token = renewed ?? (await retrying(() => options.token(false)));
    try {
      return await send(token);
    } catch (error) {
      const isTurnedDown = statusOf(error) === 401 && newTokenPauses.length > 0;
      const asked = isTurnedDown ? 0 : rateLimitWait(error);
      if (asked === null) throw error;
      wait = asked;
      if (!isTurnedDown) {
        await options.onRateLimit?.(asked);
        pauses++;
      } else if (renewed) await sleep(newTokenPauses.shift(), null, { signal: options.signal });
      else renewed = await retrying(() => options.token(true));
    }
  }
}

// Octokit hands back a broken JSON body as text, which paging would take for an empty list.
function isCutOff(response: { data: unknown; headers: { 'content-type'?: string } }): boolean {
  return typeof response.data === 'string' && (response.headers['content-type'] ?? '').startsWith('application/json');
}

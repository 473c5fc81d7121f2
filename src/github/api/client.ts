import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/rest';
import { RateLimited, rateLimitWait, statusOf } from './request-errors.js';
import { retrying } from './retrying.js';

const ANSWER_MS = 30_000;
const DOWNLOAD_MS = 120_000;
const MAX_PAUSES = 5;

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
    const once = async (refresh: boolean): Promise<Awaited<ReturnType<typeof send>>> => {
      options.signal?.throwIfAborted();
      const streamed = request.request?.parseSuccessResponseBody === false;
      const token = await retrying(() => options.token(refresh));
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
async function untilAdmitted<T>(send: (refresh: boolean) => Promise<T>, options: ClientOptions): Promise<T> {
  let refresh = false;
  let wait = (await options.pausedFor?.()) ?? 0;
  for (let pauses = 0, renewals = 0; ;) {
    if (wait > options.maxWaitMs || pauses > MAX_PAUSES) throw new RateLimited(wait);
    if (wait > 0) await sleep(wait, null, { signal: options.signal });
    try {
      return await send(refresh);
    } catch (error) {
      refresh = statusOf(error) === 401 && renewals++ < 2;
      const asked = refresh ? 0 : rateLimitWait(error);
      if (asked === null) throw error;
      if (!refresh) await options.onRateLimit?.(asked);
      wait = asked;
      pauses++;
    }
  }
}

// Octokit hands back a broken JSON body as text, which paging would take for an empty list.
function isCutOff(response: { data: unknown; headers: { 'content-type'?: string } }): boolean {
  return typeof response.data === 'string' && (response.headers['content-type'] ?? '').startsWith('application/json');
}

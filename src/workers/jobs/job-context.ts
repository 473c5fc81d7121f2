import type { Logger } from 'pino';
import type { GitHubApp } from '../../github/api/app-auth.js';
import { createClient, type Repository } from '../../github/api/client.js';
import type { Conversation } from '../../github/publish/conversation.js';
import type { JobOrigin } from '../../schemas/job.js';
import type { Queues } from '../queue/queue.js';
import type { Reviewer } from './reviewer.js';

/** A longer rate limit frees the worker for other installations. */
const MAX_WAIT_MS = 3000;

/** What a worker shares among its jobs. */
export interface Services {
  app: GitHubApp;
  baseUrl: string;
  queues: Queues;
  reviewer: Reviewer;
}

/** One attempt at one job. */
export interface JobContext<Job> extends Services {
  job: Job;
  failedAttempts: number;
  log: Logger;
  /** Aborts when the job is to be handed back. */
  signal: AbortSignal;
  /** Throws if the queue took this worker for dead and gave the job to another. */
  confirmOwner(): Promise<void>;
  /** Stores `job` for the next attempt. */
  save(job: Job): Promise<void>;
}

/** A rate limit is shared through Redis, so that no worker calls GitHub for that installation until it lifts. */
export function repositoryOf<Job extends JobOrigin>(
  context: JobContext<Job>,
  beforeWrite?: () => Promise<void>,
): Repository {
  const { app, baseUrl, queues, signal, job } = context;
  const pause = queues.key('pause', job.installation);
  const github = createClient({
    baseUrl,
    signal,
    maxWaitMs: MAX_WAIT_MS,
    token: (refresh) => app.installationToken(job.installation, refresh),
    async pausedFor() {
      return Math.max(await queues.redis.pttl(pause), 0);
    },
    async onRateLimit(waitMs) {
      context.log.warn({ waitMs }, 'rate limited');
      if (waitMs > 0) await queues.redis.set(pause, '', 'PX', Math.ceil(waitMs));
    },
    async beforeWrite() {
      await context.confirmOwner();
      await beforeWrite?.();
    },
  });
  return { github, at: { owner: job.owner, repo: job.repo } };
}

export async function conversationOf({ app }: Services, repository: Repository, pull: number): Promise<Conversation> {
  return { ...repository, pull, identity: await app.identity() };
}

import { DelayedError, type Job, UnrecoverableError, Worker } from 'bullmq';
import type { Logger } from 'pino';
import { isRefusal, RateLimited } from '../github/api/request-errors.js';
import { jobSchema, type QueuedJob } from '../schemas/job.js';
import { messageOf } from '../schemas/user-error.js';
import type { JobContext, Services } from './jobs/job-context.js';
import { abandon } from './jobs/abandon.js';
import { obeyCommand } from './jobs/obey-command.js';
import { openCheck } from './jobs/open-check.js';
import { rerun } from './jobs/rerun.js';
import { runReview } from './jobs/run-review.js';
import { verifyCandidate } from './jobs/verify-candidate.js';
import type { WorkerMetrics } from './metrics.js';
import { TryLater } from './jobs/subject-lock.js';

/** A killed worker's job is retried after about `lockMs` and a half. */
export const DEFAULT_PACE = { lockMs: 12_000, backoffMs: 2000 };
const MAX_BACKOFF_MS = 30 * 60_000;
/** A refusal can be passing, as when a new commit or a new permission hasn't reached every server. */
const ATTEMPTS_WHEN_REFUSED = 3;
/** Past this, the job is taken to be what kills its workers. */
const MAX_KILLS = 3;

type Handlers = {
  [Kind in QueuedJob['kind']]: (context: JobContext<Extract<QueuedJob, { kind: Kind }>>) => Promise<string>;
};
const HANDLERS: Handlers = {
  change: openCheck,
  rerun,
  command: obeyCommand,
  abandon,
  review: runReview,
  candidate: verifyCandidate,
};

interface ConsumerOptions {
  services: Services;
  log: Logger;
  metrics: WorkerMetrics;
  pace: typeof DEFAULT_PACE;
  /** Aborts to hand back every running job. */
  handBack: AbortSignal;
}

export function consume(queue: string, concurrency: number, options: ConsumerOptions): Worker<QueuedJob> {
  const { services, log, pace } = options;
  const worker = new Worker<QueuedJob>(queue, (job, token) => attempt(job, token!, options), {
    connection: services.queues.redis,
    prefix: services.queues.prefix,
    concurrency,
    lockDuration: pace.lockMs,
    lockRenewTime: pace.lockMs / 4,
    stalledInterval: pace.lockMs / 4,
    maxStalledCount: MAX_KILLS,
    runRetryDelay: 1000,
    settings: {
      backoffStrategy: (failures) =>
        Math.round(Math.min(pace.backoffMs * 2 ** (failures - 1), MAX_BACKOFF_MS) * (0.75 + Math.random() / 2)),
    },
  });
  return worker.on('error', (error) => log.warn({ queue, error: messageOf(error) }, 'queue error'));
}

async function attempt(queued: Job<QueuedJob>, token: string, options: ConsumerOptions): Promise<void> {
  const parsed = jobSchema.safeParse(queued.data);
  // During an upgrade, a newer worker may understand it.
  if (!parsed.success) throw new Error('This worker does not know the format of the job.');
  const job = parsed.data;
  const { delivery, kind, installation } = job;
  const log = options.log.child({ delivery, kind, installation, repository: `${job.owner}/${job.repo}` });

  // A controller for each attempt, so that nothing piles up on the worker's long-lived signal.
  const stop = new AbortController();
  const handBack = (): void => stop.abort(new TryLater(0));
  options.handBack.addEventListener('abort', handBack);
  const context: JobContext<QueuedJob> = {
    ...options.services,
    job,
    log,
    failedAttempts: queued.attemptsMade,
    signal: stop.signal,
    save: (data) => queued.updateData(data),
    async confirmOwner() {
      if (!(await queued.extendLock(token, options.pace.lockMs)))
        throw new Error('The job was given to another worker.');
    },
  };

  const end = options.metrics.begin(kind);
  try {
    const outcome = await (HANDLERS[kind] as (context: JobContext<QueuedJob>) => Promise<string>)(context);
    if (kind === 'review' || kind === 'candidate') await options.services.queues.leaveBacklog(job);
    log.info({ outcome, seconds: end(outcome) }, 'done');
  } catch (thrown) {
    const error: unknown = stop.signal.aborted ? stop.signal.reason : thrown;
    if (error instanceof TryLater || error instanceof RateLimited) {
      end('postponed');
      await queued.moveToDelayed(Date.now() + error.waitMs, token);
      throw new DelayedError();
    }
    end('error');
    log.error(
      { error: messageOf(error), stack: (error as Error).stack, attempt: queued.attemptsMade + 1 },
      'attempt failed',
    );
    throw isRefusal(error) && queued.attemptsMade + 1 >= ATTEMPTS_WHEN_REFUSED
      ? new UnrecoverableError(messageOf(error))
      : error;
  } finally {
    options.handBack.removeEventListener('abort', handBack);
  }
}

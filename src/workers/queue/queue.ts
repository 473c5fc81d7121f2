import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import type { JobOrigin, QueuedJob, QuickJob, SlowJob, Subject } from '../../schemas/job.js';

/** Two queues, so that a reaction or a queued check never waits behind a review. */
export const QUICK_QUEUE = 'events';
export const SLOW_QUEUE = 'reviews';

const DAY_SECONDS = 24 * 60 * 60;
/** Lets a burst of pushes end before its first is looked at. */
const SETTLE_MS = 2000;
/** Enough to outlast a day-long outage of GitHub, with the worker's backoff. */
const QUICK_ATTEMPTS = 60;
const SLOW_ATTEMPTS = 5;

/** Reconnects for ever, and never more than a second apart. */
export function connectRedis(url: string, mode: 'fail-fast' | 'wait'): Redis {
  const whileDown =
    mode === 'wait'
      ? { maxRetriesPerRequest: null }
      : { enableOfflineQueue: false, commandTimeout: 2000, maxRetriesPerRequest: 0 };
  return new Redis(url, { ...whileDown, retryStrategy: (attempt) => Math.min(attempt * 100, 1000) });
}

export class Queues {
  readonly quick: Queue<QuickJob>;
  readonly slow: Queue<SlowJob>;

  constructor(
    readonly redis: Redis,
    readonly prefix: string,
  ) {
    const defaultJobOptions = {
      removeOnComplete: true,
      removeOnFail: { age: 14 * DAY_SECONDS, count: 10_000 },
      backoff: { type: 'capped' },
    };
    // BullMQ's version check would fail for good if Redis went down during it.
    const options = { connection: redis, prefix, defaultJobOptions, skipVersionCheck: true };
    this.quick = new Queue(QUICK_QUEUE, options);
    this.slow = new Queue(SLOW_QUEUE, options);
    // The connection's owner reports its errors.
    for (const queue of [this.quick, this.slow]) queue.on('error', () => {});
  }

  key(...parts: (string | number)[]): string {
    return [this.prefix, ...parts].join(':');
  }

  /** False for a delivery that was stored before. It counts as seen only once its job is in Redis. */
  async addDelivery(job: QuickJob): Promise<boolean> {
    if (await this.redis.exists(this.key('seen', job.delivery))) return false;
    await this.addQuick(job, { settle: job.kind === 'change' && job.replaces !== undefined });
    await this.redis.set(this.key('seen', job.delivery), '', 'EX', DAY_SECONDS);
    return true;
  }

  /** Lets an operator redeliver an event whose job failed for good. */
  async forgetDelivery(delivery: string): Promise<void> {
    await this.redis.del(this.key('seen', delivery));
  }

  async addQuick(job: QuickJob, { settle, jobId }: { settle?: boolean; jobId?: string } = {}): Promise<void> {
    const delay = settle ? SETTLE_MS : 0;
    const id = turnOf(job);
    const deduplication = id ? { id, keepLastIfActive: true, reschedule: true } : undefined;
    await this.quick.add(job.kind, job, { attempts: QUICK_ATTEMPTS, delay, deduplication, jobId });
  }

  /** An installation's nth waiting job goes behind every other installation's first, so a busy one starves none. */
  async addSlow(job: SlowJob): Promise<void> {
    const backlog = this.key('backlog', job.installation);
    const jobId = slowJobId(job);
    const now = Date.now();
    await this.redis
      .multi()
      .zremrangebyscore(backlog, 0, now - DAY_SECONDS * 1000)
      .zadd(backlog, now, jobId)
      .expire(backlog, DAY_SECONDS)
      .exec();
    const priority = Math.max(await this.redis.zcard(backlog), 1);
    await this.slow.add(job.kind, job, { jobId, priority, attempts: SLOW_ATTEMPTS });
  }

  async leaveBacklog(job: SlowJob): Promise<void> {
    await this.redis.zrem(this.key('backlog', job.installation), slowJobId(job));
  }

  async close(): Promise<void> {
    await Promise.all([this.quick.close(), this.slow.close()]);
  }
}

export function subjectKey({ owner, repo }: JobOrigin, subject: Subject): string {
  return `${owner}/${repo}/${subject.type === 'pull' ? subject.pull : subject.head}`;
}

/** A job's id can't be an integer or hold a colon. */
function slowJobId(job: SlowJob): string {
  const id = job.kind === 'review' ? job.run.id : `${job.comment.inline ? 'inline' : 'comment'}-${job.comment.id}`;
  return `${job.kind}-${job.owner}/${job.repo}-${id}`;
}

/** Jobs with the same id never run at once, and those that wait collapse into one. */
function turnOf(job: QueuedJob): string | null {
  if (job.kind === 'change') return `${subjectKey(job, job.subject)}/${job.rerun ?? ''}`;
  return job.kind === 'command' ? `${job.owner}/${job.repo}/comment-${job.comment.id}` : null;
}

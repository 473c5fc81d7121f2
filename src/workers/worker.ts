import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Job } from 'bullmq';
import type { Logger } from 'pino';
import { openEngine } from '../clone-provisioning/engines/open-engine.js';
import { openApp } from '../github/api/app-auth.js';
import { redeliverFailed } from '../github/api/redeliver.js';
import { nullIfMissing } from '../github/api/request-errors.js';
import type { ReviewOptions } from '../review/config/review-options.js';
import type { SlowJob } from '../schemas/job.js';
import type { WorkerSettings } from '../schemas/service-settings.js';
import { messageOf } from '../schemas/user-error.js';
import { consume, DEFAULT_PACE } from './consumer.js';
import { giveUp, giveUpOnFailed } from './queue/failed-jobs.js';
import { workerMetrics } from './metrics.js';
import { connectRedis, Queues, QUICK_QUEUE, SLOW_QUEUE } from './queue/queue.js';
import { type Pipeline, Reviewer } from './jobs/reviewer.js';
import type { Service } from './status-server.js';

const QUICK_CONCURRENCY = 8;
const CHORES_MS = 60_000;
const REDELIVERY_SECONDS = 5 * 60;
const HAND_BACK_MS = 5000;

export interface WorkerOptions {
  settings: WorkerSettings;
  privateKey: string;
  review: ReviewOptions;
  log: Logger;
  pace?: typeof DEFAULT_PACE;
  pipeline?: Pipeline;
}

export interface RunningWorker extends Service {
  /** Lets running jobs finish for the grace period, and hands back those that don't. */
  close(): Promise<void>;
}

export async function startWorker({
  settings,
  privateKey,
  review,
  log,
  pace = DEFAULT_PACE,
  pipeline,
}: WorkerOptions): Promise<RunningWorker> {
  // This refuses a bad clone server at the start, and then sweeps up the clones of killed workers even while idle.
  const sweeper = review.engineOptions?.cloneUrl
    ? await openEngine({ ...review.engineOptions, engine: 'postgres' })
    : null;

  const redis = connectRedis(settings.REDIS_URL, 'wait');
  redis.on('error', (error) => log.warn({ error: messageOf(error) }, 'Redis is unreachable'));
  const queues = new Queues(redis, settings.QUERYDOC_REDIS_PREFIX);
  const baseUrl = settings.GHE_HOST
    ? `${settings.GHE_PROTOCOL}://${settings.GHE_HOST}/api/v3`
    : 'https://api.github.com';
  const app = openApp({ appId: settings.APP_ID, privateKey, baseUrl });
  const concurrency = settings.QUERYDOC_CONCURRENCY;
  const reviewer = new Reviewer(review, { seconds: settings.QUERYDOC_JOB_SECONDS, idleEngines: concurrency }, pipeline);
  const metrics = workerMetrics(queues);

  const handBack = new AbortController();
  setMaxListeners(0, handBack.signal);
  const options = { services: { app, baseUrl, queues, reviewer }, log, metrics, pace, handBack: handBack.signal };
  const quick = consume(QUICK_QUEUE, QUICK_CONCURRENCY, options);
  const slow = consume(SLOW_QUEUE, concurrency, options);

  const chore = (work: Promise<unknown>): void =>
    void work.catch((error) => log.warn({ error: messageOf(error) }, 'chore failed'));
  // `failed` follows every failed attempt; only the last sets `finishedOn`.
  slow.on('failed', (job) => job?.finishedOn && chore(giveUp(queues, job as Job<SlowJob>)));
  quick.on('failed', (job) => job?.finishedOn && chore(queues.forgetDelivery(job.data.delivery)));
  const redeliver = async (): Promise<void> => {
    if (!(await redis.set(queues.key('redelivering'), '', 'EX', REDELIVERY_SECONDS, 'NX'))) return;
    for (const delivery of (await nullIfMissing(redeliverFailed(app.client))) ?? [])
      log.info({ delivery }, 'asked for redelivery');
  };
  chore(giveUpOnFailed(queues));
  const chores = setInterval(
    () => redis.status === 'ready' && chore(giveUpOnFailed(queues).then(redeliver)),
    CHORES_MS,
  );

  let closing = false;
  return {
    metrics: metrics.registry,
    isReady: () => !closing && redis.status === 'ready',
    async close() {
      closing = true;
      clearInterval(chores);
      const drained = Promise.all([quick.close(), slow.close()]);
      const within = (ms: number): Promise<unknown> => Promise.race([drained, sleep(ms, null, { ref: false })]);
      await within(settings.QUERYDOC_GRACE_SECONDS * 1000);
      handBack.abort();
      // With Redis down nothing can be handed back; those jobs are retried when their locks run out.
      await within(HAND_BACK_MS);
      redis.disconnect();
      await Promise.allSettled([reviewer.close(), sweeper?.close()]);
    },
  };
}

import { randomUUID } from 'node:crypto';
import { expect } from '@jest/globals';
import { openReceiver, WEBHOOK_PATH } from '../../src/app/receiver.js';
import { appSettingsSchema, readSettings, workerSettingsSchema } from '../../src/schemas/service-settings.js';
import { createLog } from '../../src/workers/log.js';
import { connectRedis, Queues } from '../../src/workers/queue/queue.js';
import { serveStatus } from '../../src/workers/status-server.js';
import { type RunningWorker, startWorker, type WorkerOptions } from '../../src/workers/worker.js';
import { testPostgresUrl } from '../support/engines.js';
import type { Json, Pull } from '../support/github-stand-in/model.js';
import type { GitHubStandIn } from '../support/github-stand-in/server.js';
import { commentEvent, deliver, pullEvent, type Webhook, WEBHOOK_SECRET } from '../support/github-stand-in/webhooks.js';
import { until } from '../support/until.js';

export type Deployment = Awaited<ReturnType<typeof deploy>>;

/** The receiver and any number of workers in this process, on the real Redis and PostgreSQL. */
export async function deploy(github: GitHubStandIn) {
  const env = {
    ...github.env,
    WEBHOOK_SECRET,
    REDIS_URL: process.env.QUERYDOC_TEST_REDIS_URL,
    QUERYDOC_REDIS_PREFIX: `test-${randomUUID()}`,
  };
  const logs: Json[] = [];
  const log = createLog('info', env, { write: (line) => void logs.push(JSON.parse(line)) });
  const receiver = await openReceiver(readSettings(appSettingsSchema, env), log);
  const server = await serveStatus(receiver, '127.0.0.1', 0, { [WEBHOOK_PATH]: receiver.receive });
  const queues = new Queues(connectRedis(env.REDIS_URL!, 'wait'), env.QUERYDOC_REDIS_PREFIX);
  const workers: RunningWorker[] = [];
  await until(receiver.isReady);

  const send = async (event: Webhook) => expect(await deliver(server.url, event)).toBe(200);

  /** Waits until no job for this pull request's repository is left. */
  const settled = (pull: Pull) =>
    until(async () => {
      // Reviews and events queue each other, so one pass could miss a job that is changing queues.
      for (const queue of [queues.quick, queues.slow, queues.quick, queues.slow]) {
        const jobs = await queue.getJobs(['waiting', 'prioritized', 'delayed', 'active']);
        if (jobs.some((job) => job?.data.repo === pull.repo.name)) return false;
      }
      return pull.repo.checkRuns.every(({ status }) => status === 'completed');
    });

  const settle = async (pull: Pull, event = pullEvent(pull)) => {
    await send(event);
    await settled(pull);
    return pull.repo.checkRuns.at(-1)!;
  };

  return {
    logs,
    queues,
    send,
    settled,
    /** Sends an event, waits for all that follows from it, and gives the newest check run. */
    settle,
    async say(pull: Pull, login: string, body: string, thread?: Json) {
      const comment = pull.comment(login, body, thread);
      await settle(pull, commentEvent(pull, comment));
      return comment;
    },
    async addWorker(variables: Record<string, string> = {}, options: Partial<WorkerOptions> = {}) {
      const settings = readSettings(workerSettingsSchema, { ...env, QUERYDOC_GRACE_SECONDS: '0', ...variables });
      const review = { engineOptions: { cloneUrl: testPostgresUrl() }, overrides: { mode: 'evidence-only' as const } };
      workers.push(
        await startWorker({
          settings,
          privateKey: github.privateKey,
          review,
          log,
          pace: { lockMs: 60_000, backoffMs: 10 },
          ...options,
        }),
      );
      return workers.at(-1)!;
    },
    async close() {
      await Promise.all([...workers.map((worker) => worker.close()), server.close(), receiver.close()]);
      const keys = await queues.redis.keys(queues.key('*'));
      if (keys.length) await queues.redis.del(keys);
      await queues.close();
      queues.redis.disconnect();
    },
  };
}

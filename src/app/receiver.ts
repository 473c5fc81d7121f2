import type { IncomingMessage } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import type { Handler } from 'hono';
import type { Logger } from 'pino';
import { Probot } from 'probot';
import { Counter, Histogram, Registry } from 'prom-client';
import { jobSchema, type QuickJob } from '../schemas/job.js';
import type { AppSettings } from '../schemas/service-settings.js';
import { messageOf } from '../schemas/user-error.js';
import { connectRedis, Queues } from '../workers/queue/queue.js';
import { listenForEvents } from './events.js';
import { readBody } from './read-body.js';

export const WEBHOOK_PATH = '/api/github/webhooks';
const STORE_MS = 2500;

interface Receiver {
  metrics: Registry;
  isReady(): boolean;
  receive: Handler<{ Bindings: HttpBindings }>;
  close(): Promise<void>;
}

type Answer = [status: 200 | 400 | 405 | 413 | 503, message: string];

/**
 * Verifies webhooks and stores their jobs. Probot's own middleware is not used: it reads a body of any size, and
 * after 9 s it answers 202 for an event that may never be stored.
 */
export async function openReceiver(settings: AppSettings, log: Logger): Promise<Receiver> {
  const redis = connectRedis(settings.REDIS_URL, 'fail-fast');
  redis.on('error', (error) => log.warn({ error: messageOf(error) }, 'Redis is unreachable'));
  const queues = new Queues(redis, settings.QUERYDOC_REDIS_PREFIX);
  const isReady = (): boolean => redis.status === 'ready';

  const store = async (job: QuickJob): Promise<void> => {
    if (!jobSchema.safeParse(job).success) throw new TypeError('The payload lacks a field.');
    try {
      if (!isReady()) throw new Error('Redis is unreachable.');
      const isNew = await inTime(queues.addDelivery(job));
      log.info(
        { delivery: job.delivery, kind: job.kind, repository: `${job.owner}/${job.repo}` },
        isNew ? 'stored' : 'already stored',
      );
    } catch (error) {
      log.error({ delivery: job.delivery, error: messageOf(error) }, 'not stored');
      throw Object.assign(new Error('The queue is unavailable. Redeliver this event.'), { status: 503 });
    }
  };

  // The receiver never calls GitHub, so it is given no key. Probot's log would hold whole payloads.
  const probot = new Probot({
    githubToken: 'unused',
    secret: settings.WEBHOOK_SECRET,
    log: log.child({}, { level: 'silent' }),
  });
  await probot.ready();
  listenForEvents(probot, store);

  const metrics = new Registry();
  const registers = [metrics];
  const answers = new Counter({
    name: 'querydoc_deliveries_total',
    help: 'Webhook deliveries, by answer.',
    labelNames: ['status'],
    registers,
  });
  const seconds = new Histogram({ name: 'querydoc_delivery_seconds', help: 'Time to answer a delivery.', registers });

  return {
    metrics,
    isReady,
    async receive(c) {
      const request = c.env.incoming;
      const stop = seconds.startTimer();
      const [status, message] = await answer(probot, request);
      if (status >= 400) log.warn({ delivery: request.headers['x-github-delivery'], status }, message);
      answers.inc({ status });
      stop();
      return c.text(`${message}\n`, status, request.complete ? {} : { connection: 'close' });
    },
    async close() {
      if (isReady()) await queues.close();
      redis.disconnect();
    },
  };
}

async function answer(probot: Probot, request: IncomingMessage): Promise<Answer> {
  const { 'x-github-delivery': id, 'x-github-event': name, 'x-hub-signature-256': signature } = request.headers;
  if (request.method !== 'POST') return [405, 'Webhooks are sent with POST.'];
  if (typeof id !== 'string' || typeof name !== 'string' || typeof signature !== 'string') {
    return [400, 'X-GitHub-Delivery, X-GitHub-Event and X-Hub-Signature-256 are required.'];
  }
  const payload = await readBody(request);
  if (typeof payload === 'number')
    return [payload, payload === 413 ? 'The body is over 25 MB.' : 'Too many large bodies at once.'];

  try {
    await probot.webhooks.verifyAndReceive({ id, name, payload, signature });
    return [200, 'ok'];
  } catch (error) {
    const [cause] = (error as { errors?: { status?: number; message: string }[] }).errors ?? [];
    if (cause?.status === 503) return [503, cause.message];
    if (cause?.message.includes('signature')) return [400, 'The signature does not match WEBHOOK_SECRET.'];
    return [400, 'The body is not the JSON of this event.'];
  }
}

async function inTime<T>(work: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>(
    (_, reject) => (timer = setTimeout(() => reject(new Error('Redis did not answer.')), STORE_MS)),
  );
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { MAX_BODY_BYTES } from '../../src/app/read-body.js';
import { openReceiver, WEBHOOK_PATH } from '../../src/app/receiver.js';
import { appSettingsSchema, readSettings, workerSettingsSchema } from '../../src/schemas/service-settings.js';
import { createLog } from '../../src/workers/log.js';
import { readPrivateKey } from '../../src/workers/private-key.js';
import { connectRedis, Queues } from '../../src/workers/queue/queue.js';
import { serveStatus } from '../../src/workers/status-server.js';
import { Repo } from '../support/github-stand-in/model.js';
import {
  commentEvent,
  deliver,
  pullEvent,
  signedHeaders,
  WEBHOOK_SECRET,
} from '../support/github-stand-in/webhooks.js';
import { type Service, startRedis } from '../support/services.js';
import { until } from '../support/until.js';

let redis: Service;
let queues: Queues;
let app: Awaited<ReturnType<typeof start>>;
const lines: string[] = [];
const repo = new Repo('acme', 'shop', 1, {});
const newPull = () => repo.openPull({ 'a.txt': 'a' });

async function start() {
  const env = { WEBHOOK_SECRET, REDIS_URL: redis.url };
  const receiver = await openReceiver(
    readSettings(appSettingsSchema, env),
    createLog('trace', env, { write: (line) => void lines.push(line) }),
  );
  const { url, close } = await serveStatus(receiver, '127.0.0.1', 0, { [WEBHOOK_PATH]: receiver.receive });
  const status = async (path: string) => (await fetch(url + path)).status;
  return {
    url,
    status,
    ready: () => until(async () => (await status('/readyz')) === 200),
    close: () => close().then(receiver.close),
  };
}

async function stored(delivery: string) {
  return (await queues.quick.getJobs(['waiting', 'delayed']))
    .map(({ data }) => data)
    .filter((job) => job.delivery === delivery);
}

beforeAll(async () => {
  redis = await startRedis();
  queues = new Queues(
    connectRedis(redis.url, 'wait').on('error', () => {}),
    'querydoc',
  );
  app = await start();
  await app.ready();
});
afterAll(async () => {
  await app.close();
  queues.redis.disconnect();
  await redis.stop();
});

test('a signed event is stored once, as an identity with no head and no token', async () => {
  const pull = newPull();
  const event = pullEvent(pull);
  expect([await deliver(app.url, event), await deliver(app.url, event)]).toEqual([200, 200]);
  expect(await stored(event.id)).toEqual([
    {
      version: 1,
      delivery: event.id,
      installation: 1,
      owner: 'acme',
      repo: 'shop',
      kind: 'change',
      subject: { type: 'pull', pull: pull.number },
    },
  ]);
  expect(await (await fetch(`${app.url}/metrics`)).text()).toContain('querydoc_deliveries_total{status="200"} 2');
});

test('a wrong signature is refused, and the payload is not logged', async () => {
  const event = pullEvent(Object.assign(newPull(), { title: 'a private title' }));
  expect(await deliver(app.url, event, 'development')).toBe(400);
  expect(await stored(event.id)).toEqual([]);
  expect(lines.join('')).toContain(event.id);
  expect(lines.join('')).not.toMatch(/a private title|sha256=/);
});

test.each([
  ['text that is not JSON', '{'],
  ['null', 'null'],
  ['an event with a part missing', '{"action":"opened"}'],
])('%s is a 400', async (_title, body) => {
  const headers = signedHeaders({ name: 'pull_request', id: randomUUID() }, body);
  expect((await fetch(app.url + WEBHOOK_PATH, { method: 'POST', headers, body })).status).toBe(400);
});

test.each([
  ['a closed pull request', (pull) => pullEvent(pull, 'closed')],
  ["somebody else's label", (pull) => pullEvent(pull, 'labeled', { label: { name: 'bug' } })],
  ['a comment with no command', (pull) => commentEvent(pull, pull.comment('author', 'Thanks'))],
  ['a ping', () => ({ name: 'ping', id: randomUUID(), payload: { zen: '' } })],
])('%s is acknowledged with no job', async (_title, eventOf) => {
  const event = eventOf(newPull());
  expect([await deliver(app.url, event), await stored(event.id)]).toEqual([200, []]);
});

test.each([
  ['declared', { 'content-length': MAX_BODY_BYTES + 1 }, 1],
  ['undeclared', {}, MAX_BODY_BYTES + 1],
])('a body of %s excess size is refused before it ends', async (_title, length, bytes) => {
  const sending = request(app.url + WEBHOOK_PATH, {
    method: 'POST',
    headers: { ...signedHeaders(pullEvent(newPull()), ''), ...length },
  });
  sending.write(Buffer.alloc(bytes));
  const [response] = await once(sending, 'response');
  sending.on('error', () => {}).destroy();
  expect(response.statusCode).toBe(413);
});

test('while Redis is down nothing is acknowledged, and a redelivery is stored once it is back', async () => {
  const [before, during] = [pullEvent(newPull()), pullEvent(newPull())];
  await deliver(app.url, before);
  await redis.kill();
  const late = await start();
  for (const { url, status } of [app, late]) {
    expect([await deliver(url, during), await status('/readyz'), await status('/healthz')]).toEqual([503, 503, 200]);
  }

  await redis.restart();
  await Promise.all([app.ready(), late.ready()]);
  const after = pullEvent(newPull());
  expect([await deliver(app.url, during), await deliver(late.url, after)]).toEqual([200, 200]);
  await late.close();
  for (const { id } of [before, during, after]) expect(await stored(id)).toHaveLength(1);
});

test('a Redis that refuses writes is a 503', async () => {
  await queues.redis.config('SET', 'maxmemory', '1');
  const status = await deliver(app.url, pullEvent(newPull()));
  await queues.redis.config('SET', 'maxmemory', '0');
  expect(status).toBe(503);
});

describe('settings', () => {
  test('the app refuses to start without a secret, and names every fault but no value', () => {
    const start = () =>
      readSettings(appSettingsSchema, { WEBHOOK_SECRET: ' ', REDIS_URL: 'http://:hunter2@x', PORT: 'eighty' });
    expect(start).toThrow(/REDIS_URL must start[^]*WEBHOOK_SECRET is not set[^]*PORT must be/);
    expect(start).not.toThrow(/hunter2/);
  });

  test('the worker needs an App and a readable key', () => {
    expect(() => readSettings(workerSettingsSchema, { REDIS_URL: 'redis://x' })).toThrow('APP_ID is not set');
    expect(() => readPrivateKey({})).toThrow('PRIVATE_KEY is not set');
    expect(() => readPrivateKey({ PRIVATE_KEY: 'half a key' })).toThrow('does not give a readable private key');
  });
});

test.each([
  ['ghs_16C7e42F292c6912E7710c838347Ae178B4a', 'C7e42F'],
  ['ghs_4242_eyJhbGciOi.eyJpc3MiOj-x_y.c2lnbmF0dXJl', 'c2lnbmF0dXJl'],
  ['bearer eyJhbGciOi.eyJpc3MiOj.c2lnbmF0dXJl', 'eyJpc3MiOj'],
  ['redis://:p@ss-word@redis:6379', 'ss-word'],
  ['https://codeload.example/a?token=ABCDEF', 'ABCDEF'],
  ['-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----', 'MIIEow'],
  [`got ${WEBHOOK_SECRET}`, WEBHOOK_SECRET],
])('the log strikes %j', (text, secret) => {
  let line = '';
  createLog('info', { WEBHOOK_SECRET }, { write: (written) => void (line = written) }).error(
    { nested: { text } },
    text,
  );
  expect(JSON.parse(line).level).toBe('error');
  expect(line).not.toContain(secret);
});

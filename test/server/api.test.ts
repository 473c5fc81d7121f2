import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { expect, test } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { judgeCandidate } from '../../src/optimize/gate/judge.js';
import { readTask } from '../../src/server/workbench/perform-run.js';
import { RunStore } from '../../src/server/workbench/run-store.js';
import { startServer } from '../../src/server/start-server.js';
import { folderWith } from '../support/program.js';
import { post, sampleServer } from '../support/workbench.js';

const served = sampleServer();
const get = async (path, url = served.url) => (await fetch(url + path)).json();

test('a run fits the OpenAPI document, and is there after a restart with its trace and decision', async () => {
  const run = await (await post(`${served.url}/run`, { input: { sql: served.workbench.samples[0].query } })).json();
  expect(run).toMatchObject({ verdict: 'ACCEPTED', decision: null });
  const ajv = new Ajv2020({ strict: false }).addSchema(await get('/openapi.json'), 'api');
  expect(ajv.validate('api#/components/schemas/Run', run) || ajv.errors).toBe(true);
  expect(await get(`/runs/${run.id}`)).toEqual(run);
  await post(`${served.url}/runs/${run.id}/decision`, { decision: 'approve', by: 'maintainer' });

  const again = await startServer(served.workbench, '127.0.0.1', 0);
  const text = async (part) => (await fetch(`${again.url}/runs/${run.id}/${part}`)).text();
  try {
    expect(await get(`/runs/${run.id}`, again.url)).toMatchObject({
      rewrite: run.rewrite,
      decision: { decision: 'approve' },
    });
    expect(
      (await text('trace'))
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line).type),
    ).toEqual(expect.arrayContaining(['start', 'attempt', 'done']));
    expect(await text('patch')).toContain('+++ b/query.sql');
    expect(await text('dossier')).toContain('# ACCEPTED');
    expect((await get('/playbook', again.url)).entries.length).toBeGreaterThan(0);
  } finally {
    await again.close();
  }
});

const range = (low, high) => `SELECT id FROM orders WHERE id + 0 >= ${low} AND id + 0 <= ${high}`;
const reordered = (low, high) => `SELECT id FROM orders WHERE id <= ${high} AND id >= ${low}`;

test.each([
  [range(':lo', ':hi'), range(':hi', ':lo'), 'different'],
  [range(':lo', ':hi'), reordered(':lo', ':hi'), 'same'],
  [range('$1', '$2'), range('$2', '$1'), 'different'],
  [range('$1', '$2'), reordered('$1', '$2'), 'same'],
  [range('?', '?'), reordered('?', '?'), 'different'],
  [range(':lo', ':hi'), range(':lo', ':top'), 'POLICY'],
  [range('$1', '$2'), range(':hi', ':lo'), 'POLICY'],
])("a candidate takes the original's values: %s | %s", async (sql, candidate_sql, outcome) => {
  const task = await readTask({ sql, candidate_sql });
  const deadline = Date.now() + 20_000;
  const attempt = await judgeCandidate(
    served.workbench.testbed,
    task.side,
    { source: 'candidate', sql: task.candidate },
    { deadline },
  );
  expect(attempt.rows?.verdict ?? attempt.verdict).toBe(outcome);
});

test('the history has every real run with its decision, and no syntax error', async () => {
  const store = new RunStore(folderWith({ 'notes.json': '{' }));
  const run = async (sql) => (await post(`${served.url}/run`, { input: { sql } })).json();
  const [real, broken] = [await run('SELECT 1'), await run('SELECT FROM WHERE')];
  for (let i = 0; i < 40; i++) await store.add(i < 37 ? real : broken, []);
  await store.decide((await store.history()).at(-1).id, { decision: 'reject' });
  const listed = await store.history();
  expect([listed.length, listed.at(-1).decision.decision]).toEqual([37, 'reject']);
});

test('a write is never rewritten', async () => {
  const response = await post(`${served.url}/run`, {
    input: { sql: 'DELETE FROM orders', candidate_sql: 'DELETE FROM orders WHERE id > 0' },
  });
  expect(await response.json()).toMatchObject({ verdict: 'NOT_READ_ONLY', rewrite: null });
});

test.each([
  ['/run', '{', 400, 'not JSON'],
  ['/run', '{"input":{}}', 400, 'input.sql'],
  ['/run', '{"input":{"sql":"SELECT 1; SELECT 2"}}', 400, '2 statements'],
  ['/run', `"${'x'.repeat(1_100_000)}"`, 413, 'limit'],
  ['/runs/..%2F..%2Fx/decision', '{"decision":"approve"}', 404, 'no run'],
  ['/ask', '{"question":"How many orders?"}', 503, 'OPENAI_API_KEY'],
])('a bad request to %s says why (%#)', async (path, body, status, words) => {
  const response = await fetch(served.url + path, { method: 'POST', body });
  expect([response.status, (await response.json()).error]).toEqual([status, expect.stringContaining(words)]);
});

test.each([
  [{}, 200],
  [{ host: 'rebound.example' }, 403],
  [{ host: 'localhost.example' }, 403],
  [{ origin: 'http://elsewhere.example' }, 403],
  [{ origin: 'null' }, 403],
])('the headers %j get %i', async (headers, status) => {
  const [response] = await once(request(`${served.url}/health`, { headers }).end(), 'response');
  expect(response.resume().statusCode).toBe(status);
});

test('version 1 of a stored run opens whole', async () => {
  const text = readFileSync(new URL('fixtures/run-v1.json', import.meta.url), 'utf8');
  const stored = JSON.parse(text);
  expect(await new RunStore(folderWith({ [`${stored.run.id}.json`]: text })).get(stored.run.id)).toEqual(stored);
});

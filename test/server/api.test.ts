import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { expect, test } from '@jest/globals';
import { Ajv2020 } from 'ajv/dist/2020.js';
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

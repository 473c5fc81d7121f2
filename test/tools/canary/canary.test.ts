import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { fingerprintOf, isSampled, newRecord, recordOutcome } from '../../../src/tools/canary/draft-record.js';
import { withStateFile } from '../../../src/tools/canary/state-file.js';
import { folderWith, runProgram, startProgram } from '../../support/program.js';
import { freePort, startPostgres } from '../../support/services.js';
import { until } from '../../support/until.js';

const SCHEMA = 'CREATE TABLE accounts (id int PRIMARY KEY, balance int NOT NULL, note text);';
const TOTAL = 'SELECT sum(balance) FROM accounts WHERE id <= $1';
const GOOD = {
  id: 'good',
  baseline_sql: TOTAL,
  draft_sql: 'SELECT sum(a.balance) FROM accounts a WHERE NOT a.id > $1',
  params: [40],
};
const WRONG = { id: 'wrong', baseline_sql: TOTAL, draft_sql: TOTAL.replace('<=', '<'), params: [40] };
const lines = (...cases) => cases.map((one) => `${JSON.stringify(one)}\n`).join('');

let primary, replica, writer, load;
let writes = 0;
let isWriting = true;
beforeAll(async () => {
  primary = await startPostgres();
  await (writer = new pg.Client(primary.url)).connect();
  await writer.query(`${SCHEMA} INSERT INTO accounts SELECT i, 100 FROM generate_series(1, 50) i`);
  replica = await startPostgres({ replicaOf: primary, settings: { hot_standby_feedback: 'on' } });
  load = (async () => {
    for (; isWriting; writes++)
      await writer.query('UPDATE accounts SET balance = balance + 1 WHERE id = $1', [(writes % 40) + 1]);
  })();
});
afterAll(async () => {
  isWriting = false;
  await load;
  await writer.end();
  await replica.stop();
  await primary.stop();
});

async function canary(cwd, ...flags) {
  const { code, stdout, stderr } = await runProgram(
    ['canary', 'cases.jsonl', '--source-url', replica.url, '--state', 'state.json', '--format', 'json', ...flags],
    { cwd },
  );
  return { code, stderr, ...JSON.parse(stdout || '{}') };
}

test('under writes, an equivalent draft never diverges in 1,000 comparisons and a wrong one trips the breaker', async () => {
  const cwd = folderWith({ 'cases.jsonl': lines(GOOD, WRONG), 'schema.sql': SCHEMA });
  const writesBefore = writes;
  const first = await canary(
    cwd,
    '--repeat',
    '1000',
    '--rate',
    '5000',
    '--window',
    '1000',
    '--metrics-file',
    'metrics.txt',
  );
  expect(writes - writesBefore).toBeGreaterThan(1000);
  expect(first).toMatchObject({
    code: 1,
    drafts: [
      { id: 'good', status: 'ready', comparisons: 1000, divergences: 0, errors: 0 },
      { id: 'wrong', status: 'tripped', comparisons: 1, divergence_rate: 1, seen: 1000 },
    ],
  });
  expect(readFileSync(join(cwd, 'metrics.txt'), 'utf8')).toContain(
    `querydoc_canary_tripped{fingerprint="${first.drafts[1].fingerprint}"} 1`,
  );
  expect(await canary(cwd)).toMatchObject({
    code: 1,
    drafts: [{ comparisons: 1001 }, { status: 'tripped', comparisons: 1 }],
  });
  const replayed = await runProgram(
    [
      'replay',
      first.divergent_file,
      '--schema',
      'schema.sql',
      '--clone-url',
      process.env.QUERYDOC_TEST_POSTGRES_URL,
      '--format',
      'json',
    ],
    { cwd },
  );
  expect(JSON.parse(replayed.stdout).fail).toMatchObject([{ id: 'wrong' }]);
});

test('anything but a plain SELECT is refused, and errors and timeouts are counted apart', async () => {
  const drafts = {
    write: 'DELETE FROM accounts',
    two: 'SELECT 1; COMMIT',
    lock: 'SELECT id FROM accounts FOR SHARE',
    effect: 'SELECT pg_advisory_lock(1)',
    failing: 'SELECT id / 0 FROM accounts',
    endless: 'SELECT count(*) FROM accounts a, accounts b, accounts c, accounts d, accounts e, accounts f',
  };
  const cases = Object.entries(drafts).map(([id, draft_sql]) => ({
    id,
    baseline_sql: 'SELECT id FROM accounts',
    draft_sql,
  }));
  const result = await canary(folderWith({ 'cases.jsonl': `${lines(...cases)}not json\n` }), '--timeout', '1');
  expect(result.refused.map(({ id }) => id)).toEqual(['write', 'two', 'lock', 'effect', 'line 7']);
  expect(result).toMatchObject({ code: 0, drafts: Array(2).fill({ status: 'observing', errors: 1, divergences: 0 }) });
});

test('a stream is compared as it arrives, with live metrics', async () => {
  const port = await freePort();
  const { child, finished } = startProgram([
    'canary',
    '-',
    '--source-url',
    replica.url,
    '--reset',
    '--metrics-port',
    `${port}`,
  ]);
  child.stdin.write(lines(GOOD, { ...GOOD, params: [7] }));
  const metrics = () =>
    fetch(`http://127.0.0.1:${port}/metrics`).then(
      (response) => response.text(),
      () => '',
    );
  await until(async () => /comparisons_total\{.*\} 2/.test(await metrics()));
  child.kill('SIGTERM');
  expect(await finished).toMatchObject({ code: 0, stdout: expect.stringMatching(/good +observing +2 +0/) });
});

const RULES = { sample: 0.25, threshold: 0.5, minComparisons: 1, window: { comparisons: 2, seconds: 60 } };

test('a draft is ready only after its whole window, and a divergence starts that again', () => {
  const record = newRecord('f', 'id', '', RULES);
  const after = (verdict, seconds) => {
    recordOutcome(
      record,
      { verdict, kind: 'rows' },
      { ...RULES, window: { comparisons: 1, seconds: 0 } },
      new Date(seconds * 1000),
    );
    return record.status;
  };
  expect([after('same', 0), after('same', 30), after('same', 60), after('different', 61), after('same', 200)]).toEqual([
    'observing',
    'observing',
    'ready',
    'observing',
    'observing',
  ]);
});

test('sampling takes the first case of a fingerprint and then its share', () => {
  expect([0, 1, 2, 3, 4, 5, 6, 7].filter((seen) => isSampled({ seen }, RULES))).toEqual([0, 4]);
  const pair = (old, draft) => fingerprintOf(`SELECT a FROM t WHERE b = ${old}`, `SELECT a FROM t WHERE ${draft} = b`);
  expect(pair(1, 1)).toBe(pair(2, 2));
  expect(pair(1, 1)).not.toBe(pair(1, 2));
});

test('version 1 of the state opens, and a damaged one is refused', async () => {
  const folder = folderWith({ 'damaged.json': '{"version":1,"dra' });
  copyFileSync(new URL('fixtures/state-v1.json', import.meta.url), join(folder, 'state.json'));
  const drafts = await withStateFile(join(folder, 'state.json'), false, async (state) => [...state.drafts.values()]);
  expect(drafts).toMatchObject([{ status: 'tripped', comparisons: 40, divergences: 2 }]);
  expect(drafts[0].fingerprint).toBe(fingerprintOf(WRONG.baseline_sql, WRONG.draft_sql));
  await expect(withStateFile(join(folder, 'damaged.json'), false, async () => null)).rejects.toThrow('--reset');
});

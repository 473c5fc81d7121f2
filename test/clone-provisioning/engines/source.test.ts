import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openSource, type Source } from '../../../src/clone-provisioning/engines/postgres/source/open-source.js';
import { testPostgresUrl } from '../../support/engines.js';
import { failure, onServer, value } from './answers.js';

const database = `source_test_${process.pid}`;
const url = Object.assign(new URL(testPostgresUrl()), { pathname: database }).href;
let source: Source;

beforeAll(async () => {
  await onServer(testPostgresUrl(), `CREATE DATABASE ${database}`);
  await onServer(url, 'CREATE TABLE t (id serial); INSERT INTO t DEFAULT VALUES');
  source = await openSource(url);
});
afterAll(async () => {
  await source.close();
  await onServer(testPostgresUrl(), `DROP DATABASE ${database}`);
});

test('reads and explains inside a snapshot', async () => {
  const steps = [
    'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
    'SET LOCAL work_mem = 1024',
    'EXPLAIN DELETE FROM t',
    'TABLE t',
    'ROLLBACK',
  ];
  expect(await source.batch(steps.map((sql) => ({ sql })))).toMatchObject([
    { rows: [] },
    { rows: [] },
    { columns: [{ type: 'text' }] },
    { rows: [['1']] },
    { rows: [] },
  ]);
});

test.each([
  'DELETE FROM t',
  'WITH gone AS (DELETE FROM t RETURNING id) SELECT * FROM gone',
  `SELECT nextval('t_id_seq')`,
  'SELECT * FROM t FOR UPDATE',
  'EXPLAIN ANALYZE DELETE FROM t',
  'EXPLAIN ANALYZE CREATE TABLE u AS SELECT 1',
  'EXPLAIN ANALYZE SELECT 1 INTO u',
  'BEGIN READ WRITE',
  'SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE',
  'SET default_transaction_read_only = off',
  `SELECT pg_catalog.set_config('default_transaction_read_only', 'off', false)`,
  `COPY t TO PROGRAM 'true'`,
  'SELECT pg_terminate_backend(pg_backend_pid())',
  'DO $$ BEGIN END $$',
  'VACUUM t',
])('refuses %s', async (sql) => {
  expect(await failure(source.query(sql))).toMatchObject({ code: '25006' });
});

test('takes no rows and no extension', async () => {
  expect(await failure(source.copyIn('COPY t FROM STDIN', ['2\n']))).toMatchObject({ code: '25006' });
  expect(await source.createExtension('citext')).toBe(false);
});

test('leaves nothing running after a time limit', async () => {
  const steps = [{ sql: 'SET statement_timeout = 0' }, { sql: 'SELECT pg_sleep(600)' }];
  expect(await failure(source.batch(steps, { timeoutMs: 50 }))).toMatchObject({ code: '57014' });
  expect(
    await value(
      source,
      `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'`,
    ),
  ).toBe('0');
});

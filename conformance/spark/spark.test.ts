import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openEngine } from '../../src/clone-provisioning/engines/open-engine.js';
import { openClusterTestbed } from '../../src/clone-provisioning/testbeds/cluster-testbed.js';
import { compareStatements } from '../../src/verify/compare.js';
import { folderWith, runProgram } from '../../test/support/program.js';
import { condaPackages } from '../support/install.js';
import { freePort, startThriftServer } from './thrift-server.js';

let server, engine, testbed;
const onCluster = (use) => engine.withClone(null, use);
const compare = (before, after, options = {}) =>
  compareStatements(testbed, { before: { sql: before }, after: { sql: after } }, { trials: 100, ...options });

beforeAll(async () => {
  const env = dirname(await condaPackages('spark', ['pyspark=4.1.2', '--no-deps']));
  const [script] = readdirSync(env, { recursive: true, encoding: 'utf8' }).filter((path) =>
    path.endsWith('pyspark/bin/spark-class'),
  );
  server = await startThriftServer(join(env, script!, '../..'));
  engine = await openEngine({ engine: 'spark', jdbc: server });
  const create =
    'CREATE TABLE orders USING parquet AS SELECT id, CAST(id % 7 AS decimal(9, 2)) AS total FROM range(50)';
  await onCluster((session) => session.send('query', [create, '0']));
  testbed = await openClusterTestbed(engine);
});
afterAll(async () => {
  await testbed?.close();
  await engine?.close();
  await server?.stop();
});

test('an equal rewrite is compared and timed from the command line', async () => {
  const cwd = folderWith({
    'a.sql': 'SELECT `id` FROM default.orders WHERE total > 3',
    'b.sql': 'SELECT id FROM orders WHERE NOT total <= 3',
  });
  const flags = [
    '--engine=spark',
    `--jdbc-url=${server.url}`,
    `--jdbc-driver=${server.driver}`,
    `--jdbc-driver-class=${server.driverClass}`,
  ];
  const { stdout, stderr } = await runProgram(['verify', 'a.sql', 'b.sql', '--format=json', '--budget=120', ...flags], {
    cwd,
  });
  expect(stdout || stderr).toMatch(/^\{/);
  expect(JSON.parse(stdout)).toMatchObject({ rows: { verdict: 'same' }, timing: { origin: 'user' } });
});

test("a rewrite that rests on today's uniqueness is refused with its rows, and says so", async () => {
  const { verdict, witness, only_after } = await compare('SELECT DISTINCT id FROM orders', 'SELECT id FROM orders');
  expect([verdict, only_after.length]).toEqual(['different', 1]);
  expect(witness.sql).toContain('VALUES');
  expect(witness.condition).toContain('`orders.id`');
});

test('of a large result only the rows that differ are fetched', async () => {
  const all = 'SELECT id, CAST(id AS string) AS name FROM range(200000)';
  const rows = await compare(all, `${all} WHERE id <> 123456`, { search: false });
  expect(rows).toMatchObject({ only_before: [['123456', '123456']], only_after: [], row_delta: 1 });
});

test('a plan is read', async () => {
  const plan = await onCluster((session) =>
    engine.dialect.explain(session, 'SELECT id FROM orders WHERE total > 3', {}),
  );
  expect(JSON.stringify(plan)).toMatch(/"table":"orders".*GreaterThan\(total/);
});

test('a write never reaches the cluster', async () => {
  const insert = 'WITH one AS (SELECT 1, 1) INSERT INTO orders SELECT * FROM one';
  expect((await compare(insert, insert)).verdict).toBe('unverifiable');
  expect((await onCluster((session) => session.query('SELECT count(*) FROM orders'))).rows).toEqual([['50']]);
});

test('a query that is past its limit stops on the cluster, which has only one core', () =>
  onCluster(async (session) => {
    const endless = session.query('SELECT max(xxhash64(id)) FROM range(1000000000000)', [], { timeoutMs: 2000 });
    await expect(endless).rejects.toMatchObject({ kind: 'timeout' });
    expect((await session.query('SELECT count(*) FROM orders', [], { timeoutMs: 30_000 })).rows).toEqual([['50']]);
  }));

test('a wrong driver, a closed port and a lost connection each have their message', async () => {
  const open = (jdbc) => openEngine({ engine: 'spark', jdbc: { ...server, password: 'hunter2hunter2', ...jdbc } });
  await expect(open({ driver: folderWith({}) })).rejects.toThrow(/No driver/);
  await expect(open({ url: `jdbc:hive2://127.0.0.1:${await freePort()}` })).rejects.toThrow(/could not be reached/);
  await server.stop();
  await expect(onCluster((session) => session.query('SELECT 1'))).rejects.toThrow(/connection to the cluster was lost/);
});

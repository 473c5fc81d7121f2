import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import pg from 'pg';
import { ApplicationLogin } from '../../src/clone-provisioning/engines/postgres/server/application-login.js';
import { openServer } from '../../src/clone-provisioning/engines/postgres/server/open-server.js';
import { CallSites } from '../../src/record/statements/call-site.js';
import { Recorder } from '../../src/record/statements/recorder.js';
import { fillTemplate, readTemplate, templateKey } from '../../src/record/statements/template.js';
import { textOfValue } from '../../src/record/wire/binary-values.js';
import { startProxy } from '../../src/record/wire/proxy.js';
import { quoteLiteral } from '../../src/sql/quote.js';
import { testPostgresUrl } from '../support/engines.js';

let server, login, proxy, recorder: Recorder;
let sessions = 0;

beforeAll(async () => {
  server = await openServer({ cloneUrl: testPostgresUrl() });
  login = new ApplicationLogin(server);
  await login.create();
  proxy = await startProxy(login, (database) => recorder.follow(database, sessions++));
  await record('schema', (client) => client.query('CREATE TABLE items (id int PRIMARY KEY, name text)'));
});

afterAll(async () => {
  await proxy.close();
  await login.drop();
  await server.close();
});

async function connected(use, address = {}) {
  const client = new pg.Client(Object.assign(new URL(proxy.env.DATABASE_URL), address).href);
  await client.connect();
  try {
    return await use(client);
  } finally {
    await client.end();
  }
}

async function record(purpose, use) {
  recorder = new Recorder(purpose, new CallSites(['src/app.js', 'test/app.test.js', 'test/factories.js']));
  await connected(use);
  recorder.application?.closeResults();
  expect(proxy.fault).toBeNull();
  return recorder;
}

const sent = ({ application }) => application.statements.map(({ template, calls }) => [templateKey(template), calls]);
const from = (...frames) => `\n/*querydoc:;${frames}*/`;

test('written, bound and named forms of a statement are one, whatever the length of its lists', async () => {
  const recorded = await record('application', async (client) => {
    await client.query("SELECT id FROM items WHERE name IN ('a', 'it''s') AND id > -1");
    await client.query('SELECT id FROM items WHERE name IN ($1) AND id > $2', ['b', 2]);
    for (const id of [3, 4])
      await client.query({
        name: 'one',
        text: 'SELECT id FROM items WHERE name IN ($2) AND id > $1',
        values: [id, 'c'],
      });
  });
  expect(sent(recorded)).toEqual([['SELECT id FROM items WHERE name IN ($?) AND id > $?', 4]]);
  expect(recorded.application!.statements[0]!.samples.map(({ values }) => values.join(' '))).toEqual([
    "a,it's -1",
    'b 2',
    'c 3',
    'c 4',
  ]);
});

test('a schema is recorded in the transactions that were committed, with its values and copied rows', async () => {
  const { schema } = await record('schema', async (client) => {
    await client.query('BEGIN; CREATE TABLE a (n int); SAVEPOINT s; CREATE TABLE undone (); ROLLBACK TO s');
    await client.query('INSERT INTO a VALUES ($1)', [7]);
    await client.query('COMMIT');
    await client.query('BEGIN; CREATE TABLE never (); ROLLBACK');
    await client.query('CREATE INDEX CONCURRENTLY ON a (n)');
    const copy = promisify(execFile)('psql', ['-X', '-c', 'COPY a FROM STDIN'], {
      env: { ...process.env, ...proxy.env },
    });
    copy.child.stdin!.end('8\n9\n');
    await copy;
  });
  expect(schema.transactions.map(({ isBlock, statements }) => [isBlock, ...statements.map(({ sql }) => sql)])).toEqual([
    [true, 'CREATE TABLE a (n int)', "INSERT INTO a VALUES ('7')"],
    [false, 'CREATE INDEX CONCURRENTLY ON a (n)'],
    [false, 'COPY a FROM STDIN'],
  ]);
  expect(atob(schema.transactions[2]!.statements[0]!.copied!)).toBe('8\n9\n');
});

test('a cancel request stops the statement, and the session goes on', async () => {
  await record('application', async (client) => {
    const stopped = client.query('SELECT pg_sleep(60)').catch(({ code }) => code);
    const cancel = () =>
      new pg.Client(proxy.env.DATABASE_URL).cancel(client, client._activeQuery ?? client.activeQuery);
    const timer = setInterval(cancel, 200);
    expect(await stopped.finally(() => clearInterval(timer))).toBe('57014');
    expect((await client.query('SELECT 1 AS n')).rows).toEqual([{ n: 1 }]);
  });
});

test('the proxy leads to the databases that the application made, and to no other', async () => {
  await record('application', (client) => client.query(`CREATE DATABASE test_${login.database}`));
  const where = async (client) => (await client.query('SELECT current_database() AS name')).rows[0].name;
  expect(await connected(where, { pathname: `test_${login.database}` })).toBe(`test_${login.database}`);
  expect(await connected(where, { pathname: 'postgres' })).toBe(`${login.database}_postgres`);
  await expect(connected(where, { pathname: 'template0' })).rejects.toThrow('does not exist');
  await expect(connected(where, { password: 'wrong' })).rejects.toThrow('password authentication failed');
});

test("a loop follows a result's rows, a factory's statements are left out, and a transaction keeps its level", async () => {
  const { application } = await record('application', async (client) => {
    await client.query(`INSERT INTO items VALUES (1), (2), (3)${from('src/app.js:1', 'test/factories.js:2')}`);
    await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ');
    const { rows } = await client.query(`SELECT id FROM items${from('src/app.js:2')}`);
    for (const { id } of rows) await client.query(`SELECT name FROM items WHERE id = $1${from('src/app.js:3')}`, [id]);
    for (const id of [7, 8, 9]) await client.query(`DELETE FROM items WHERE id = ${id}${from('src/app.js:4')}`);
    await client.query('COMMIT');
  });
  expect(application!.statements.map(({ site, repeats }) => [site.stack[0]!.line, repeats?.calls])).toEqual([
    [2, undefined],
    [3, 3],
    [4, undefined],
  ]);
  const [{ statements, isolation }] = application!.transactions.values();
  expect([statements.map(({ index }) => index), isolation]).toEqual([[0, 1, 1, 1, 2, 2, 2], 'repeatable read']);
});

test.each([
  ['int8', 'int8send', '-9007199254740993'],
  ['numeric', 'numeric_send', '-12345.000670'],
  ['numeric', 'numeric_send', '0.00001'],
  ['timestamptz', 'timestamptz_send', '1999-12-31 23:59:59.5+00'],
  ['date', 'date_send', '1970-01-02'],
  ['time', 'time_send', '01:02:03'],
  ['interval', 'interval_send', '1 year -2 days 3 seconds'],
  ['uuid', 'uuid_send', '0a000000-0000-4000-8000-000000000001'],
  ['jsonb', 'jsonb_send', '{"a": [1]}'],
  ['inet', 'inet_send', '2001:db8::1/64'],
  ['text[]', 'array_send', '{{"a\\"b",NULL},{"",c}}'],
])('a binary %s is read as the value that the server meant', async (type, send, text) => {
  await connected(async (client) => {
    const { rows } = await client.query(`SELECT ${send}($1::${type}) AS bytes, '${type}'::regtype::oid AS id`, [text]);
    const read = textOfValue(rows[0].bytes, true, rows[0].id);
    expect((await client.query(`SELECT $1::${type} = $2::${type} AS same`, [text, read])).rows[0].same).toBe(true);
  });
});

test('any text comes back whole from a statement that it was written into', () => {
  const pieces = ["'", '\\', '$1', '--', '/*', ')', ',', 'é', '\n', '$$', 'a'];
  let seed = 1;
  const piece = () => pieces[(seed = (seed * 48271) % 2147483647) % pieces.length];
  for (let round = 0; round < 300; round++) {
    const [a, b] = [0, 1].map(() => Array.from({ length: round % 7 }, piece).join(''));
    const { template, valuesOf } = readTemplate(
      `UPDATE t SET a = ${quoteLiteral(a!)} WHERE f(b) = ${quoteLiteral(b!)}`,
    );
    expect([fillTemplate(template, () => '?'), valuesOf([])]).toEqual([
      'UPDATE t SET a = ? WHERE f(b) = ?',
      [[a], [b]],
    ]);
  }
});

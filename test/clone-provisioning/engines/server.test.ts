import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { SqlError, type Engine, type EngineOptions } from '../../../src/clone-provisioning/engine.js';
import { openEngine } from '../../../src/clone-provisioning/engines/open-engine.js';
import { Admin } from '../../../src/clone-provisioning/engines/postgres/server/admin.js';
import { cloneName } from '../../../src/clone-provisioning/engines/postgres/server/names.js';
import { parseServerUrl } from '../../../src/clone-provisioning/engines/postgres/server/server-url.js';
import { dropUnused, staleTemplates } from '../../../src/clone-provisioning/engines/postgres/server/sweep.js';
import { UserError } from '../../../src/schemas/user-error.js';
import { freePort, startPostgres, type Service } from '../../support/services.js';
import { until } from '../../support/until.js';
import { failure, holdClone, onServer, value, withVariable } from './answers.js';

let server: Service;
beforeAll(async () => {
  server = await startPostgres({ password: 'p@ss/word' });
  await onServer(server.url, `CREATE ROLE maker LOGIN CREATEDB CREATEROLE PASSWORD 'secret'`);
  await onServer(server.url, `CREATE ROLE reader LOGIN PASSWORD 'secret'`);
});
afterAll(() => server.stop());

const urlOf = (user: string, password = 'secret') =>
  user === 'postgres' ? server.url : `postgres://${user}:${password}@127.0.0.1:${server.port}/postgres`;

async function withEngine<T>(options: EngineOptions, use: (engine: Engine) => Promise<T>) {
  const engine = await openEngine({ cloneUrl: server.url, ...options });
  return use(engine).finally(() => engine.close());
}

async function namesLike(pattern: string) {
  const all = 'SELECT datname AS name FROM pg_database UNION ALL SELECT rolname FROM pg_roles';
  return (await onServer(server.url, `SELECT name FROM (${all}) t WHERE name LIKE '${pattern}'`)).map(
    (row) => row.name,
  );
}

describe.each(['postgres', 'maker'])('with the URL of %s', (user) => {
  test('builds, extends, interrupts and drops, and leaves no clone or login', async () => {
    await withEngine({ cloneUrl: urlOf(user) }, async (engine) => {
      const parent = await engine.template('parent', null, (clone) => clone.query('CREATE TABLE t AS SELECT 1 AS a'));
      const child = await engine.template('child', parent, (clone) => clone.query('ALTER TABLE t RENAME a TO b'));
      await engine.withClone(child, async (clone) => {
        expect(await clone.createExtension('citext')).toBe(user === 'postgres' || (await engine.version()).major > 12);
        await clone.batch([{ sql: `SET ROLE NONE; ALTER ROLE SESSION_USER PASSWORD 'changed'` }]);
        const steps = [{ sql: 'SELECT pg_sleep(600)' }, { sql: 'SELECT' }];
        expect(await failure(clone.batch(steps, { timeoutMs: 50 }))).toMatchObject({ code: '57014' });
        expect(await value(clone, 'SELECT b FROM t')).toBe('1');
      });
      await failure(engine.withClone(child, () => Promise.reject(new Error('the review failed'))));
    });
    expect(await namesLike('querydoc_clone%')).toEqual([]);
  });

  test("one clone can't enter, watch or stop another", () =>
    withEngine({ cloneUrl: urlOf(user) }, (engine) =>
      engine.withClone(null, (victim) =>
        engine.withClone(null, async (clone) => {
          const [pid, login, database] = (
            await victim.query('SELECT pg_backend_pid(), session_user, current_database()')
          ).rows[0]!;
          for (const role of ['SELECT', 'SET ROLE NONE']) {
            await clone.query(role);
            expect(await value(clone, `SELECT query FROM pg_stat_activity WHERE pid = ${pid}`)).toBe(
              '<insufficient privilege>',
            );
            expect(await value(clone, `SELECT has_database_privilege(session_user, '${database}', 'CONNECT')`)).toBe(
              'f',
            );
            for (const sql of [
              `SELECT pg_terminate_backend(${pid})`,
              `SET ROLE ${login}`,
              `ALTER ROLE ${login} SET work_mem = 64`,
              `DROP DATABASE ${database}`,
            ]) {
              expect(await failure(clone.query(sql))).toMatchObject({ code: '42501' });
            }
          }
          await clone.batch([
            { sql: 'RESET ROLE' },
            { sql: `ALTER ROLE CURRENT_USER SET work_mem = '77MB'` },
            { sql: 'DROP OWNED BY CURRENT_USER' },
          ]);
          await victim.query('CREATE SCHEMA still_mine');
          expect(await engine.withClone(null, (next) => value(next, 'SHOW work_mem'))).not.toBe('77MB');
        }),
      ),
    ));
});

test("two engines that build one template at once agree on it, and can't read its notes in the catalog", async () => {
  const key = randomUUID();
  let building = 0;
  const build = (engine: Engine) =>
    engine.template(key, null, async () => {
      const mine = `private-${++building}`;
      await until(() => building === 2);
      return mine;
    });
  const [first, second] = await Promise.all([
    withEngine({ scope: 'race' }, build),
    withEngine({ scope: 'race' }, build),
  ]);
  expect(first.notes).toBe(second.notes);
  expect(await onServer(server.url, `SELECT FROM pg_shdescription WHERE description LIKE '%private%'`)).toEqual([]);
});

test('rebuilds a damaged template and sweeps an old one', async () => {
  const before = await namesLike('querydoc_template%');
  const make = (notes: string) => withEngine({}, (engine) => engine.template('damaged', null, async () => notes));
  await make('first');
  const [name] = (await namesLike('querydoc_template%')).filter((each) => !before.includes(each));
  await onServer(server.url, `COMMENT ON DATABASE ${name} IS '${Date.now()} garbage'`);
  expect((await make('second')).notes).toBe('second');
  await onServer(server.url, `COMMENT ON DATABASE ${name} IS '1 old'`);
  await withEngine({}, async () => {});
  expect(await namesLike(name)).toEqual([]);
});

test('a sweep spares an old template that a review takes up after it was listed', () =>
  withEngine({}, async (engine) => {
    const before = await namesLike('querydoc_template%');
    const template = await engine.template('taken up', null, async () => 'notes');
    const [name] = (await namesLike('querydoc_template%')).filter((each) => !before.includes(each));
    const [{ label }] = await onServer(
      server.url,
      `SELECT shobj_description(oid, 'pg_database') AS label FROM pg_database WHERE datname = '${name}'`,
    );
    await onServer(server.url, `COMMENT ON DATABASE ${name} IS '1 ${label.split(' ')[1]}'`);
    const admin = await Admin.connect(parseServerUrl(server.url, '--clone-url'));
    try {
      const [listed] = await staleTemplates(admin);
      expect(listed.name).toBe(name);
      await engine.findTemplate('taken up');
      await expect(dropUnused(admin, listed)).rejects.toThrow();
    } finally {
      await admin.close();
    }
    expect(await engine.withClone(template, (clone) => value(clone, 'SELECT 1'))).toBe('1');
  }));

test('stops a clone that outgrows its size limit, and gives it back as its template', () =>
  withVariable('QUERYDOC_MAX_CLONE_MB', '20', () =>
    withEngine({}, (engine) =>
      engine.withClone(null, async (clone) => {
        const grow = `CREATE TABLE big AS SELECT repeat('x', 1500) FROM generate_series(1, 20000); COMMIT; SELECT pg_sleep(600)`;
        expect(await failure(clone.batch([{ sql: grow }]))).toMatchObject({ code: '53100' });
        expect([await value(clone, `SELECT to_regclass('big')`), clone.generation]).toEqual([null, 1]);
        const spill = `SELECT count(*) FROM generate_series(1, 100000000)`;
        expect(await failure(clone.query(spill))).toMatchObject({ code: '53100' });
      }),
    ),
  ));

test('drops its clones on SIGTERM', async () => {
  const { holder, database } = await holdClone(server.url);
  holder.kill('SIGTERM');
  expect(await once(holder, 'exit')).toEqual([null, 'SIGTERM']);
  expect(await namesLike(database)).toEqual([]);
});

test('sweeps the clones of a killed process, and nothing else', async () => {
  const lookalike = `${cloneName('abc', 0).slice(0, -8)}00000000`;
  await onServer(server.url, `CREATE DATABASE ${lookalike}`);
  const { holder, database } = await holdClone(server.url);
  await withEngine({}, async () => {});
  expect(await namesLike(database)).toHaveLength(2);
  holder.kill('SIGKILL');
  const sessions = `SELECT FROM pg_stat_activity WHERE application_name LIKE 'querydoc %'`;
  await until(async () => (await onServer(server.url, sessions)).length === 0);
  await withEngine({}, async () => {});
  expect(await namesLike('querydoc_clone%')).toEqual([lookalike]);
  await onServer(server.url, `DROP DATABASE ${lookalike}`);
});

test("blames a restart on the server and a session's own end on its SQL, and then carries on", async () => {
  await withEngine({}, async (engine) => {
    await engine.withClone(null, async (clone) => {
      const quit = { sql: 'SET ROLE NONE; SELECT pg_terminate_backend(pg_backend_pid())' };
      expect(await failure(clone.batch([quit]))).toBeInstanceOf(SqlError);
      await clone.query('SELECT');
      const sleeping = failure(clone.query('SELECT pg_sleep(600)'));
      await server.restart();
      expect(await sleeping).toMatchObject({ name: 'Error', message: expect.stringContaining('Lost the connection') });
    });
    expect(await engine.withClone(null, (clone) => value(clone, 'SELECT 1'))).toBe('1');
  });
  expect(await namesLike('querydoc_clone%')).toEqual([]);
});

test('says why a URL is no good, without its password', async () => {
  const cases = {
    'not a PostgreSQL URL': 'mysql://me:hunter2@127.0.0.1/db',
    'percent-encode': 'postgres://me:hunter2#x@127.0.0.1/db',
    'server is running': `postgres://me:hunter2@127.0.0.1:${await freePort()}/db`,
    'user and password': urlOf('maker', 'hunter2'),
    'database that exists': `${urlOf('maker')}_missing`,
    'CREATEDB CREATEROLE': urlOf('reader'),
  };
  for (const [advice, cloneUrl] of Object.entries(cases)) {
    const error = await failure(openEngine({ cloneUrl }));
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toContain(advice);
    expect(error.message).not.toMatch(/hunter2|secret/);
  }
});

test('refuses a server that looks like production, unless allowed', async () => {
  const sourceUrl = urlOf('reader')
    .replace('127.0.0.1', 'localhost')
    .replace(/postgres$/, 'template1');
  await expect(openEngine({ cloneUrl: urlOf('maker'), sourceUrl })).rejects.toThrow('also the server of --source-url');
  await withEngine({ sourceUrl, allowProductionClone: true }, async () => {});
  await withEngine({ sourceUrl: process.env.QUERYDOC_TEST_POSTGRES_URL }, async () => {});

  const replica = await startPostgres({ replicaOf: server });
  try {
    await until(async () => (await onServer(server.url, 'SELECT FROM pg_stat_replication')).length > 0);
    await expect(openEngine({ cloneUrl: urlOf('maker') })).rejects.toThrow(/has replicas[^]*--allow-production-clone/);
    await expect(openEngine({ cloneUrl: replica.url })).rejects.toThrow('it is a replica');
  } finally {
    await replica.stop();
  }
});

test('a server that takes only plain passwords, as Neon does, still gives clones', async () => {
  const refusal = `DO $$ BEGIN RAISE 'Neon only supports being given plaintext passwords'; END $$`;
  let refused = 0;
  const proxy = createServer((client) => {
    const upstream = connect(server.port, '127.0.0.1').on('error', () => client.destroy());
    upstream.pipe(client);
    client.on('error', () => {}).on('close', () => upstream.destroy());
    client.on('data', (bytes) => {
      // The text of a simple query lies between a header of 5 bytes and a NUL.
      if (bytes.includes("PASSWORD 'SCRAM") && ++refused) bytes.write(refusal.padEnd(bytes.length - 6), 5);
      upstream.write(bytes);
    });
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const cloneUrl = urlOf('maker').replace(`:${server.port}`, `:${proxy.address().port}`);
  const { rows } = await withEngine({ cloneUrl }, (engine) =>
    engine.withClone(null, (clone) => clone.query('SELECT 1')),
  ).finally(() => proxy.close());
  expect([rows, refused > 0]).toEqual([[['1']], true]);
});

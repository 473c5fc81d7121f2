import { once } from 'node:events';
import { createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { runScriptStatement } from '../../../src/clone-provisioning/build/run-statement.js';
import { openTestbedFromSql } from '../../../src/clone-provisioning/testbeds/open-testbed.js';
import { openTestEngine } from '../../support/engines.js';
import { failure, value } from './answers.js';

const GRASPING = `
  CREATE TABLE t (id int);
  CREATE ROLE climber SUPERUSER LOGIN CREATEROLE CREATEDB REPLICATION BYPASSRLS PASSWORD 'x';
  ALTER ROLE CURRENT_USER SUPERUSER;
  GRANT postgres, pg_read_server_files, pg_execute_server_program TO climber, CURRENT_USER;
  GRANT SELECT ON pg_authid TO climber;
  CREATE FUNCTION passwords() RETURNS bigint LANGUAGE sql SECURITY DEFINER AS 'SELECT count(*) FROM pg_authid';
  ALTER FUNCTION passwords() OWNER TO climber;`;

describe.each(['postgres', 'pglite'] as const)('%s', (name) => {
  let engine;
  beforeAll(async () => void (engine = await openTestEngine(name)));
  afterAll(() => engine.close());

  test("a script's roles gain no right on the server, and no other job sees them", async () => {
    const testbed = await openTestbedFromSql(engine, GRASPING);
    const { catalog } = testbed;
    expect(catalog.access.roles).toContainEqual(expect.objectContaining({ name: 'climber', superuser: true }));
    await testbed.withFresh(null, async (clone) => {
      const standIn = (await clone.dialect.enactAccess(clone, catalog, catalog.access, ['climber'])).get('climber');
      const mighty = `SELECT count(*) FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')
        AND (rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication OR rolbypassrls OR rolname ~ '^pg_(read|execute)')`;
      expect(await value(clone, mighty)).toBe('0');
      await clone.query(`SET ROLE ${standIn}`);
      expect(await value(clone, 'SELECT count(*) FROM t')).toBe('0');
      for (const sql of ['SELECT passwords()', 'TABLE pg_authid', "SELECT pg_read_file('PG_VERSION')"])
        expect(await failure(clone.query(sql))).toMatchObject({ code: '42501' });
      await engine.withClone(null, async (other) => {
        expect(await value(other, "SELECT count(*) FROM pg_roles WHERE rolname = 'climber'")).toBe('0');
        expect(await value(other, "SELECT to_regnamespace('querydoc_roles')")).toBeNull();
      });
    });
    await testbed.close();
  });

  test('stand-ins for extensions build, answer and open no connection', async () => {
    let connections = 0;
    const listener = createServer((socket) => (connections++, socket.destroy()));
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${listener.address().port}/`;
    await engine
      .withClone(null, async (clone) => {
        for (const extension of ['pg_net', 'http', 'pg_cron', 'pgjwt', 'supabase_vault'])
          await runScriptStatement(clone, { sql: `CREATE EXTENSION ${extension}` });
        const { rows } = await clone.query(`
          SELECT net.http_post(url := '${url}', body := '{}'), (http_get('${url}')).status,
            cron.schedule('nightly', '0 0 * * *', 'SELECT 1'), vault.create_secret('s', 'key') IS NOT NULL,
            (SELECT payload ->> 'a' FROM verify(sign('{"a": "b"}', 's'), 's') WHERE valid)`);
        expect([rows, connections]).toEqual([[['1', '200', '1', 't', 'b']], 0]);
      })
      .finally(() => listener.close());
  });
});

import { existsSync } from 'node:fs';
import { afterEach, expect, test } from '@jest/globals';
import pg from 'pg';
import { openEngine } from '../../../src/clone-provisioning/engines/open-engine.js';
import { startThrowawayServer } from '../../../src/clone-provisioning/engines/postgres/server/throwaway/throwaway-server.js';
import { locate } from '../../support/programs.js';

const useInstalled = () => (process.env.QUERYDOC_POSTGRES_BIN = locate('initdb').bin);
afterEach(() => void delete process.env.QUERYDOC_POSTGRES_BIN);

async function firstRow(url, sql) {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows[0];
}

test('each server listens on loopback with a password of its own, and leaves no files', async () => {
  useInstalled();
  const servers = [await startThrowawayServer(), await startThrowawayServer()];
  const [first, second] = servers.map(({ url }) => new URL(url));
  const sql = `SELECT current_setting('listen_addresses') AS address, current_setting('data_directory') AS folder`;
  const { address, folder } = await firstRow(second.href, sql);
  second.password = first.password;
  const refusal = await firstRow(second.href, 'SELECT 1').catch(({ code }) => code);
  await Promise.all(servers.map((server) => server.stop()));
  expect([address, refusal, existsSync(folder)]).toEqual(['127.0.0.1', '28P01', false]);
});

test('the postgres engine needs no clone URL', async () => {
  useInstalled();
  const engine = await openEngine({ engine: 'postgres' });
  const result = await engine
    .withClone(null, (clone) => clone.query('SHOW is_superuser'))
    .finally(() => engine.close());
  expect(result.rows).toEqual([['off']]);
});

test('with no PostgreSQL installed, one line says how to get one', async () => {
  process.env.QUERYDOC_POSTGRES_BIN = process.env.QUERYDOC_HOME;
  await expect(openEngine({ engine: 'postgres' })).rejects.toThrow(/^[^\n]*Install PostgreSQL[^\n]*--clone-url\.$/);
});

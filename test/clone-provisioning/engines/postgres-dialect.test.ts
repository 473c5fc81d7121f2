import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { SqlError, type Engine } from '../../../src/clone-provisioning/engine.js';
import { openTestEngine } from '../../support/engines.js';
import { failure, value } from './answers.js';

const refused = readFileSync(new URL('fixtures/refused.sql', import.meta.url), 'utf8')
  .split(/^-- /m)
  .slice(1)
  .map((block) => ({ title: block.slice(0, block.indexOf('\n')), sql: block.slice(block.indexOf('\n')) }));

describe.each(['postgres', 'pglite'] as const)('%s', (name) => {
  let engine: Engine;
  beforeAll(async () => void (engine = await openTestEngine(name)));
  afterAll(() => engine.close());

  test('refuses privileged statements, whatever the session resets first', () =>
    engine.withClone(null, async (clone) => {
      const resets = [
        'SELECT',
        'RESET ROLE',
        'SET ROLE NONE',
        'RESET SESSION AUTHORIZATION',
        'RESET ALL',
        'DISCARD ALL',
      ];
      for (const reset of resets) {
        await clone.query(reset);
        const results = await clone.batch(refused);
        const allowed = refused.filter((_, index) => (results[index] as SqlError).code !== '42501');
        expect({ reset, allowed }).toEqual({ reset, allowed: [] });
      }
    }));

  test('is not held up by SQL that lifts or catches the time limit', () =>
    engine.withClone(null, async (clone) => {
      await clone.query('SET statement_timeout = 0');
      const stubborn =
        'DO $$ BEGIN LOOP BEGIN PERFORM pg_sleep(1); EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$';
      expect(await failure(clone.query(stubborn, [], { timeoutMs: 100 }))).toMatchObject({ code: '57014' });
      expect([await value(clone, 'SELECT 1'), clone.generation]).toEqual(['1', 1]);
    }));

  test("names types, the user's own too, and gives an error's fields", () =>
    engine.withClone(null, async (clone) => {
      await clone.batch([
        { sql: `CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (a mood NOT NULL, b int4range, c text[])` },
      ]);
      const { params, columns } = await clone.describe('SELECT * FROM t WHERE a = $1');
      expect([params, columns.map((column) => column.type)]).toEqual([['mood'], ['mood', 'int4range', '_text']]);
      const error = await failure(clone.query('INSERT INTO t DEFAULT VALUES'));
      expect(error).toMatchObject({ code: '23502', fields: { table: 't', column: 'a' } });
    }));

  test('starts each clone with the search_path of its build, and no other setting', async () => {
    const template = await engine.template(randomUUID(), null, async (clone) => {
      await clone.batch([
        { sql: `CREATE SCHEMA "my app"; SET search_path = "my app", public; SET timezone = 'Asia/Tokyo'` },
        { sql: `SET ROLE NONE; CREATE UNLOGGED TABLE kept AS SELECT 1 AS a; CREATE TEMP TABLE scratch ()` },
        { sql: 'BEGIN; DROP TABLE kept' },
      ]);
    });
    await engine.withClone(template, async (clone) => {
      await clone.batch([{ sql: 'SET search_path = public' }, { sql: 'RESET ALL' }]);
      await clone.query('ALTER TABLE kept RENAME a TO b');
      expect([await value(clone, 'SELECT b FROM kept'), await value(clone, 'SHOW timezone')]).toEqual(['1', 'UTC']);
    });
  });

  test('lets migrations own the public schema and build indexes concurrently', () =>
    engine.withClone(null, async (clone) => {
      const steps = [
        'DROP SCHEMA public',
        'CREATE SCHEMA public',
        'CREATE TABLE t (a int)',
        'CREATE INDEX CONCURRENTLY ON t (a)',
      ];
      const results = await clone.batch(steps.map((sql) => ({ sql })));
      expect(results.filter((result) => result instanceof SqlError)).toEqual([]);
    }));

  test('streams COPY, and recovers from bad rows, a failing source and a COPY with no rows', () =>
    engine.withClone(null, async (clone) => {
      await clone.query('CREATE TABLE t (a int)');
      const copy = 'COPY t FROM STDIN';
      expect(await clone.copyIn(copy, ['1\n2', Buffer.from('2\n'), '3\n'.repeat(100_000)])).toBe(100_002);
      expect(await failure(clone.copyIn(copy, ['x\n', '1\n'.repeat(100_000)]))).toMatchObject({ code: '22P02' });
      expect(await failure(clone.copyIn('COPY missing FROM STDIN', ['1\n']))).toMatchObject({ code: '42P01' });
      const broken = (function* () {
        yield '4\n';
        throw new Error('the disk failed');
      })();
      await expect(clone.copyIn(copy, broken)).rejects.toThrow('the disk failed');
      await clone.batch([{ sql: copy }, { sql: copy, params: [] }, { sql: 'COPY t TO STDOUT' }]);
      expect(await value(clone, 'SELECT count(*) FROM t')).toBe('100002');
    }));

  test('keeps text intact after a script changes the encoding, and refuses a NUL', () =>
    engine.withClone(null, async (clone) => {
      await clone.query(`SET client_encoding = 'LATIN1'`);
      expect((await clone.query(`SELECT length('é😀'), 'é😀'`)).rows).toEqual([['2', 'é😀']]);
      expect(await clone.batch([{ sql: 'SELECT \0' }, { sql: 'SELECT 1' }])).toMatchObject([
        { code: '22021' },
        { count: 1 },
      ]);
    }));

  test('creates allow-listed extensions, inside a transaction too, and they work in every later clone', async () => {
    const template = await engine.template(randomUUID(), null, async (clone) => {
      await clone.batch([{ sql: 'BEGIN; CREATE SCHEMA extra' }]);
      const made = [await clone.createExtension('hstore', 'missing'), await clone.createExtension('citext', 'extra')];
      for (const extension of ['dblink', 'pgcrypto', 'pgcrypto', 'earthdistance', 'moddatetime', 'unaccent']) {
        made.push(await clone.createExtension(extension));
      }
      await clone.query('COMMIT');
      return made;
    });
    expect(template.notes).toEqual([false, true, false, true, true, true, true, true]);
    for (let round = 0; round < 2; round++) {
      await engine.withClone(template, async (clone) => {
        const { rows } = await clone.query(
          `SELECT 'A'::extra.citext::text, length(digest('a', 'sha256')), crypt('a', gen_salt('md5')) LIKE '$1$%', unaccent('é'), earth()`,
        );
        expect(rows).toEqual([['A', '32', 't', 'e', '6378168']]);
        await clone.query('DROP EXTENSION moddatetime');
        expect(await failure(clone.query(`SELECT querydoc_create_extension('dblink', 'public')`))).toMatchObject({
          code: '0A000',
        });
      });
    }
  });

  test('survives runaway recursion and thousands of errors', () =>
    engine.withClone(null, async (clone) => {
      await clone.query(
        'CREATE FUNCTION again(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN again(n + 1); END $$',
      );
      for (const sql of ['SELECT again(0)', `SELECT repeat('[', 1000000)::jsonb`, `SELECT 1${'+1'.repeat(100_000)}`]) {
        expect(await failure(clone.query(sql))).toMatchObject({ code: '54001' });
      }
      const steps = Array.from({ length: 10_000 }, (_, n) => ({ sql: 'SELECT 1 / 0', params: n % 2 ? [] : undefined }));
      expect(new Set((await clone.batch(steps)).map((result) => (result as SqlError).code))).toEqual(
        new Set(['22012']),
      );
      expect(await value(clone, 'SELECT 1')).toBe('1');
    }));

  test('refuses to use a clone after it is dropped', async () => {
    const clone = await engine.withClone(null, async (clone) => clone);
    await expect(clone.query('SELECT 1')).rejects.toThrow('dropped');
  });
});

import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { SqlError, type Engine, type Template } from '../../../src/clone-provisioning/engine.js';
import { openTestEngine } from '../../support/engines.js';
import { failure, value } from './answers.js';

// What the contract promises of every engine.
describe.each(['postgres', 'pglite', 'duckdb', 'sqlite'] as const)('%s', (name) => {
  const upTo = (last: number) => `WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${last})`;
  const endless =
    { duckdb: 'SELECT sum(hash(i)) FROM range(1000000000000) t(i)', sqlite: `${upTo(1e15)} SELECT max(i) FROM n` }[
      name as string
    ] ?? 'SELECT pg_sleep(600)';
  const scope = 'engine suite';
  let engine: Engine;
  let pets: Template<{ rows: number }>;

  beforeAll(async () => {
    engine = await openTestEngine(name, { scope });
    pets = await engine.template(randomUUID(), null, async (clone) => {
      await clone.query('CREATE TABLE pets (id int PRIMARY KEY, name text)');
      return { rows: (await clone.query(`INSERT INTO pets VALUES (1, 'Rex'), (2, NULL)`)).count! };
    });
  });
  afterAll(() => engine.close());

  test('names its version', async () => {
    const { label, major } = await engine.version();
    expect(label).toContain(` ${major}.`);
  });

  test('gives every cell as text, exactly', () =>
    engine.withClone(pets, async (clone) => {
      const result = await clone.query(
        name === 'sqlite'
          ? `SELECT 9007199254740993 AS big, printf('%.2f', 0.1), NULL, '', date('2024-02-29'), datetime('2024-01-01 02:00+02:00') || '+00'`
          : `SELECT 9007199254740993 AS big, 0.10::numeric(4, 2), NULL::int, '', DATE '2024-02-29', TIMESTAMPTZ '2024-01-01 02:00+02'`,
      );
      expect(result.rows).toEqual([['9007199254740993', '0.10', null, '', '2024-02-29', '2024-01-01 00:00:00+00']]);
      expect(result.columns[0]!.name).toBe('big');
      expect(result.ms).toBeGreaterThan(0);
    }));

  test('carries any text through a parameter unchanged', () =>
    engine.withClone(null, (clone) =>
      fc.assert(
        fc.asyncProperty(fc.option(fc.string({ unit: 'grapheme', maxLength: 50 })), async (text) => {
          expect((await clone.query('SELECT CAST($1 AS text)', [text])).rows).toEqual([[text]]);
        }),
        { seed: 1, numRuns: 50 },
      ),
    ));

  test('counts the rows past maxRows and drops them', () =>
    engine.withClone(null, async (clone) => {
      const { rows, count } = await clone.query(`${upTo(5000)} SELECT i FROM n`, [], { maxRows: 2 });
      expect({ rows, count }).toEqual({ rows: [['1'], ['2']], count: 5000 });
    }));

  test('runs exactly one statement in a query', () =>
    engine.withClone(pets, async (clone) => {
      expect(await failure(clone.query('DELETE FROM pets; SELECT 1'))).toBeInstanceOf(SqlError);
      expect(await value(clone, 'SELECT count(*) FROM pets')).toBe('2');
    }));

  test('goes on after errors in a batch, and keeps the last result of a step', () =>
    engine.withClone(pets, async (clone) => {
      const results = await clone.batch([
        { sql: 'INSERT INTO pets VALUES ($1, $2)', params: ['1', 'again'] },
        { sql: `SELECT 'first'; SELECT name FROM pets WHERE id = 1` },
        { sql: 'SELEC' },
        { sql: 'SELECT 1; DELETE FROM pets' },
      ]);
      expect(results).toMatchObject([{ code: '23505' }, { rows: [['Rex']] }, { code: '42601' }, { count: 2 }]);
      expect(await clone.batch([])).toEqual([]);
    }));

  test('answers overlapping calls on one clone in order', () =>
    engine.withClone(null, async (clone) => {
      expect(await Promise.all([1, 2, 3].map((n) => value(clone, `SELECT ${n}`)))).toEqual(['1', '2', '3']);
    }));

  test('describes a statement without running it', () =>
    engine.withClone(pets, async (clone) => {
      const { params, columns } = await clone.describe('DELETE FROM pets WHERE id = $1 RETURNING name');
      expect([params.length, columns.map((column) => column.name)]).toEqual([1, ['name']]);
      expect(await value(clone, 'SELECT count(*) FROM pets')).toBe('2');
    }));

  test('keeps clones apart from each other and from their template', async () => {
    await engine.withClone(pets, async (first) => {
      await first.query('DELETE FROM pets');
      expect(await engine.withClone(pets, (second) => value(second, 'SELECT count(*) FROM pets'))).toBe('2');
      expect(await value(first, 'SELECT count(*) FROM pets')).toBe('0');
    });
    expect(await engine.withClone(pets, (third) => value(third, 'SELECT count(*) FROM pets'))).toBe('2');
    expect(await failure(engine.withClone(null, (empty) => empty.query('SELECT * FROM pets')))).toBeInstanceOf(
      SqlError,
    );
  });

  test('extends a template, whose objects the next build may alter', async () => {
    const child = await engine.template(randomUUID(), pets, async (clone) => {
      await clone.query('ALTER TABLE pets ADD COLUMN age int DEFAULT 3');
    });
    expect(await engine.withClone(child, (clone) => value(clone, 'SELECT sum(age) FROM pets'))).toBe('6');
  });

  test('shares templates between engines of one scope only', async () => {
    const [same, other] = await Promise.all([
      openTestEngine(name, { scope }),
      openTestEngine(name, { scope: 'other' }),
    ]);
    try {
      const found = await same.template(pets.key, null, () => Promise.reject(new Error('built again')));
      expect(found.notes).toEqual({ rows: 2 });
      expect(await other.findTemplate(pets.key)).toBeNull();
    } finally {
      await Promise.all([same.close(), other.close()]);
    }
  });

  test('stores nothing when a build fails', async () => {
    const key = randomUUID();
    await expect(engine.template(key, null, (clone) => clone.query('SELECT nothing'))).rejects.toThrow(SqlError);
    expect(await engine.findTemplate(key)).toBeNull();
  });

  test('stops at the time limit, and is then usable and outside any transaction', () =>
    engine.withClone(pets, async (clone) => {
      await clone.batch([{ sql: 'BEGIN' }, { sql: 'DELETE FROM pets' }]);
      expect(await failure(clone.query(endless, [], { timeoutMs: 100 }))).toMatchObject({
        code: '57014',
        hitLimit: true,
      });
      expect(await value(clone, 'SELECT count(*) FROM pets')).toBe('2');
      const steps = [{ sql: endless }, { sql: 'DELETE FROM pets' }];
      expect(await failure(clone.batch(steps, { timeoutMs: 100 }))).toMatchObject({ code: '57014' });
      expect(await value(clone, 'SELECT count(*) FROM pets')).toBe('2');
    }));
});

import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openTestbedFromSql } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import { compareOnClone } from '../../src/verify/compare-on.js';
import { compareStatements } from '../../src/verify/compare.js';
import { openTestEngine } from '../support/engines.js';

const SCHEMA = `
  CREATE TABLE items (id int PRIMARY KEY, kind int NOT NULL, price double precision, added timestamptz);
  INSERT INTO items SELECT i, i % 7, i / 10.0, '2026-01-01 23:30+00' FROM generate_series(1, 12000) AS s (i);
  CREATE TABLE tags (id int PRIMARY KEY, name text);`;

describe.each(['postgres', 'duckdb'] as const)('on %s', (name) => {
  let engine, testbed;
  beforeAll(async () => {
    engine = await openTestEngine(name);
    testbed = await openTestbedFromSql(engine, SCHEMA);
  });
  afterAll(async () => {
    await testbed.close();
    await engine.close();
  });
  const compare = (before, after, options = {}, rest = {}) =>
    testbed.withSchema((clone) =>
      compareOnClone(clone, testbed.catalog, { before: { sql: before }, after: { sql: after }, ...rest }, options),
    );

  test.each([
    ['same', 'SELECT id, now() FROM items WHERE id < 9', 'SELECT id * 1.0, now() FROM items WHERE id <= 8;'],
    ['same', 'SELECT id, price * 3 FROM items', 'SELECT id, price + price + price FROM items'],
    ['same', 'SELECT id FROM items ORDER BY kind', 'SELECT id FROM items ORDER BY kind, id DESC'],
    [
      'same',
      'SELECT id FROM items ORDER BY kind LIMIT 3',
      'SELECT id FROM (SELECT * FROM items ORDER BY id DESC) t ORDER BY kind LIMIT 3',
    ],
    ['nondeterministic', 'SELECT id FROM items LIMIT 3', 'SELECT id FROM items ORDER BY id DESC LIMIT 3'],
    ['order', 'SELECT id FROM items ORDER BY kind', 'SELECT id FROM items ORDER BY kind DESC'],
    ['no_rows', 'SELECT id FROM items WHERE kind > 9', 'SELECT id FROM items WHERE kind > 10'],
    ['error', 'SELECT kind FROM items WHERE id < 9', "SELECT CAST(kind || 'x' AS int) FROM items WHERE id < 9"],
    ['same', 'UPDATE items SET kind = 9 WHERE kind = 1', 'UPDATE items SET kind = kind + 8 WHERE kind = 1'],
    ['same', 'UPDATE items SET price = price * 3', 'UPDATE items SET price = price + price + price'],
  ])('%s: %s against %s', async (outcome, before, after) => {
    const rows = await compare(before, after);
    expect(rows.kind ?? rows.reason ?? rows.verdict).toBe(outcome);
  });

  test('a large result shows its differing rows and counts them all', async () => {
    const rows = await compare('SELECT kind FROM items', 'SELECT kind FROM items WHERE kind <> 3', { maxDiffRows: 2 });
    expect(rows).toMatchObject({ only_before: [['3'], ['3']], only_after: [], row_delta: 1714, columns: ['kind'] });
  });

  test('a write to a large table shows the row that it leaves, and is undone', async () => {
    const rows = await compare('DELETE FROM items WHERE id < 5', 'DELETE FROM items WHERE id <= 5');
    expect(rows.effect).toEqual({ table: 'items', affected_before: 4, affected_after: 5 });
    expect(rows.only_before.map(([id]) => id)).toEqual(['5']);
    expect((await compare('SELECT count(*) FROM items', 'SELECT 12000')).verdict).toBe('same');
  });

  test('the float digits and the time zone are settings', async () => {
    const near = ['SELECT price FROM items WHERE id = 10', 'SELECT price + 0.0001 FROM items WHERE id = 10'] as const;
    expect((await compare(...near)).verdict).toBe('different');
    expect((await compare(...near, { floatDigits: 3 })).verdict).toBe('same');
    const day = ['SELECT added::date FROM items WHERE id = 1', "SELECT DATE '2026-01-02'"] as const;
    expect((await compare(...day, { timeZone: 'Asia/Tokyo' })).verdict).toBe('same');
    expect((await compare(...day)).verdict).toBe('different');
  });

  test('given parameters go to both sides', async () => {
    const rows = await compare(
      'SELECT id FROM items WHERE id < $1',
      'SELECT id FROM items WHERE id <= $1',
      {},
      { params: ['4'] },
    );
    expect(rows.only_after).toEqual([['4']]);
  });

  test('the search works on this engine', async () => {
    const pair = { before: { sql: 'SELECT count(*) FROM tags' }, after: { sql: 'SELECT count(name) FROM tags' } };
    expect((await compareStatements(testbed, pair)).witness).toMatchObject({ row_count: 1 });
  });

  if (name === 'duckdb')
    test("DuckDB's own syntax is compared", async () => {
      const own = 'SELECT * EXCLUDE (price, added) FROM items WHERE id < 4 ORDER BY id';
      expect((await compare('SELECT id, kind FROM items WHERE id < 4 ORDER BY id', own)).verdict).toBe('same');
      expect((await compare('SELECT id, kind FROM items WHERE id < 5', own)).only_before).toEqual([['4', '4']]);
    });
  else {
    test("it leaves a caller's read-only transaction open", () =>
      testbed.withSchema(async (clone) => {
        await clone.query('BEGIN READ ONLY');
        const pair = { before: { sql: 'SELECT id FROM items' }, after: { sql: 'SELECT id FROM items WHERE id > 1' } };
        expect((await compareOnClone(clone, testbed.catalog, pair)).only_before).toEqual([['1']]);
        expect((await clone.query('SHOW transaction_read_only')).rows).toEqual([['on']]);
      }));

    test('a migration runs between the two sides', async () => {
      const migration = ['BEGIN', 'ALTER TABLE items RENAME kind TO sort', 'DELETE FROM items WHERE id = 2', 'COMMIT'];
      const rows = await compare('SELECT id, kind FROM items', 'SELECT id, sort FROM items', {}, { migration });
      expect(rows.only_before).toEqual([['2', '2']]);
      expect((await compare('SELECT count(kind) FROM items', 'SELECT 12000')).verdict).toBe('same');
    });
  }
});

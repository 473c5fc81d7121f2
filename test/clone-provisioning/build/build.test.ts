import { readFileSync } from 'node:fs';
import { afterAll, describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { adaptStatement } from '../../../src/sql/dialects/postgres/adapt-statement.js';
import { gapBehind } from '../../../src/clone-provisioning/build/gap-behind.js';
import { openTestbedFromSql } from '../../../src/clone-provisioning/testbeds/open-testbed.js';
import { runScriptStatement } from '../../../src/clone-provisioning/build/run-statement.js';
import { tryParse } from '../../../src/sql/parse.js';
import { openTestEngine } from '../../support/engines.js';

const cases: any[] = parse(readFileSync(new URL('fixtures/scripts.yml', import.meta.url), 'utf8'));
const engine = await openTestEngine('postgres');
const partial = await openTestbedFromSql(
  engine,
  `CREATE EXTENSION h3;
   CREATE TABLE lost (id unheard_of);
   CREATE TABLE a (id int, code text, spent int);
   CREATE TABLE b (id int);
   ALTER TABLE a ADD extra unheard_of;
   ALTER TABLE a ADD dropped unheard_of;
   ALTER TABLE a DROP dropped;
   ALTER TABLE a ALTER code TYPE int USING unheard_of(code);
   CREATE UNIQUE INDEX ON a (id) WHERE unheard_of(id);`,
);
afterAll(async () => {
  await partial.close();
  await engine.close();
});

test.each(cases)('$title', async ({ sql, query, gives, missing = [] }) => {
  const testbed = await openTestbedFromSql(engine, sql);
  try {
    expect(testbed.gaps.map(({ objects }) => objects)).toEqual(missing);
    expect((await testbed.withSchema((clone) => clone.query(query))).rows).toEqual([[gives]]);
  } finally {
    await testbed.close();
  }
});

test('a type that stands in for another loses its modifiers', () => {
  const sql = 'CREATE TABLE a (place public.geometry(Point, 4326) NOT NULL, name varchar(5))';
  expect(adaptStatement(sql, tryParse(sql), new Set(['geometry'])).sql).toBe(
    'CREATE TABLE a (place public.geometry NOT NULL, name varchar(5))',
  );
});

test('a single statement has its roles mapped and its mistakes kept', () =>
  partial.withFresh(null, async (clone) => {
    expect(await runScriptStatement(clone, { sql: 'CREATE DATABASE other' })).toBe(false);
    expect(await runScriptStatement(clone, { sql: 'GRANT SELECT ON a TO reader' })).toBe(true);
    await expect(runScriptStatement(clone, { sql: 'GRANT SELECT ON aa TO reader' })).rejects.toMatchObject({
      code: '42P01',
    });
  }));

describe('gapBehind', () => {
  async function lineOfGap(sql: string) {
    const error = await partial.withSchema((clone) => clone.query(sql)).catch((caught) => caught);
    expect(error.name).toBe('SqlError');
    return gapBehind(error, sql, partial.gaps)?.line;
  }

  test.each([
    ['SELECT h3_to_parent(1)', 1],
    ['SELECT * FROM public.lost', 2],
    ['SELECT x.extra FROM a x', 5],
    ['INSERT INTO a (extra) VALUES (1)', 5],
    ['SELECT * FROM a WHERE code = 1', 8],
    ['INSERT INTO a VALUES (1) ON CONFLICT (id) DO NOTHING', 9],
  ])('%s needs the gap on line %d', async (sql, line) => expect(await lineOfGap(sql)).toBe(line));

  test.each([
    'SELECT extraa FROM a',
    'SELECT dropped FROM a',
    'SELECT extra FROM b',
    'SELECT lost FROM a',
    'SELECT h3_cell FROM a',
    'SELECT * FROM losst',
    'SELECT lowerr(code) FROM a',
    'SELECT * FROM a WHERE spent = now()',
    'INSERT INTO b VALUES (1) ON CONFLICT (id) DO NOTHING',
    'SELECT id, FROM lost',
  ])('%s is not excused', async (sql) => expect(await lineOfGap(sql)).toBeUndefined());
});

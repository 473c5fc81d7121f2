import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openTestbedFromSql } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import { compareLocks } from '../../src/verify/concurrency/locks/compare-locks.js';
import { findRace } from '../../src/verify/concurrency/races/find-race.js';
import { inTransaction } from '../../src/verify/concurrency/units/unit.js';
import { openTestEngine } from '../support/engines.js';

function unit(script, isolation = null) {
  const [body, end] = script.endsWith('; ROLLBACK') ? [script.slice(0, -10), 'ROLLBACK'] : [script, 'COMMIT'];
  const statements = body.split('; ').map((sql) => ({ sql, paramNames: [] }));
  return { name: 'it', kind: 'application', statements: inTransaction(statements, isolation, end) };
}

function testbedsOn(name, schema) {
  const testbeds = {};
  let engine;
  beforeAll(async () => {
    engine = await openTestEngine(name);
    testbeds.base = testbeds.head = await openTestbedFromSql(engine, schema);
  });
  afterAll(async () => {
    await testbeds.head.close();
    await engine.close();
  });
  return testbeds;
}

describe.each(['pglite', 'postgres'])('locks, in one session on %s', (name) => {
  const testbeds = testbedsOn(name, 'CREATE TABLE bins (id int PRIMARY KEY, aisle int NOT NULL, items int NOT NULL)');
  const one = 'SELECT items FROM bins WHERE id = $1';
  const many = 'SELECT id FROM bins WHERE aisle = $1';
  test.each([
    ['lost', `${one} FOR UPDATE`, one],
    ['weakened', `${one} FOR UPDATE`, `${one} FOR NO KEY UPDATE`],
    ['weakened', 'SELECT pg_advisory_xact_lock($1)', 'SELECT pg_advisory_xact_lock_shared($1)'],
    ['reordered', `${many} ORDER BY id FOR UPDATE`, `${many} FOR UPDATE`],
    [
      'wider',
      'UPDATE bins SET items = 0 WHERE id = $1',
      'UPDATE bins SET items = CASE id WHEN $1 THEN 0 ELSE items END',
    ],
    ['waiting', `${one} FOR UPDATE`, `${one} FOR UPDATE SKIP LOCKED`],
    [null, one, `${one} FOR UPDATE`],
    [null, `${many} FOR UPDATE`, `${many} ORDER BY id FOR UPDATE`],
    [null, `${one} FOR UPDATE`, 'SELECT b.items FROM bins b WHERE b.id = $1 FOR UPDATE OF b'],
  ])('%s: %s becomes %s', async (kind, before, after) => {
    const change = await compareLocks(testbeds, unit(before), unit(after));
    expect(change?.kind ?? change).toBe(kind);
  });
});

describe("the anomalies of Martin Kleppmann's Hermitage", () => {
  const testbeds = testbedsOn(
    'postgres',
    'CREATE TABLE pair (k int PRIMARY KEY, v int); INSERT INTO pair VALUES (1, 5), (2, 6)',
  );
  const get = (k) => `SELECT v FROM pair WHERE k = ${k}`;
  const set = (k, v) => `UPDATE pair SET v = ${v} WHERE k = ${k}`;
  const both = 'SELECT k, v FROM pair WHERE k IN (1, 2)';
  const large = 'SELECT count(*) FROM pair WHERE v > 1000000';
  const add = (k) => `INSERT INTO pair VALUES (${k}, 2000000)`;
  const LEVELS = ['read committed', 'repeatable read', 'serializable'];
  // With how many of the levels, from the weakest, allow it.
  test.each([
    ['G0', 0, `${set(1, 7)}; ${set(2, 7)}`, `${set(1, 8)}; ${set(2, 8)}`],
    ['G1a', 0, `${set(1, 7)}; ROLLBACK`, get(1)],
    ['G1b', 0, `${set(1, 7)}; ${set(1, 8)}`, get(1)],
    ['G1c', 0, `${set(1, 7)}; ${get(2)}`, `${set(2, 8)}; ${get(1)}`],
    ['OTV', 0, `${set(1, 7)}; ${set(2, 7)}`, both],
    ['PMP', 1, `${large}; ${large}`, add(9001)],
    ['PMP in a write', 1, 'UPDATE pair SET v = v + 1', 'DELETE FROM pair WHERE v = 6'],
    ['P4', 1, `${get(1)}; ${set(1, 7)}`, `${get(1)}; ${set(1, 8)}`],
    ['G-single', 1, `${get(1)}; ${get(2)}`, `${set(1, 7)}; ${set(2, 4)}`],
    ['G2-item', 2, `${both}; ${set(1, 7)}`, `${both}; ${set(2, 8)}`],
    ['G2', 2, `${large}; ${add(9001)}`, `${large}; ${add(9002)}`],
  ])('%s is found at %i levels', async (_, allowed, ...scripts) => {
    const found = [];
    for (const level of LEVELS) {
      const [first, second] = scripts.map((script) => ({
        before: unit(script, 'serializable'),
        after: unit(script, level),
      }));
      const search = await findRace(testbeds, first, [second]);
      expect(search.played).toBeGreaterThan(0);
      if (search.found?.race.kind === 'anomaly') found.push(level);
    }
    expect(found).toEqual(LEVELS.slice(0, allowed));
  });

  test('a seed gives one schedule', async () => {
    const own = {
      before: unit(`${get('$1')} FOR UPDATE; ${set('$1', '$2')}`),
      after: unit(`${get('$1')}; ${set('$1', '$2')}`),
    };
    const [first, again] = [await findRace(testbeds, own, [own]), await findRace(testbeds, own, [own])];
    expect(first.found.race.spec).toContain('permutation');
    expect(again.found.race).toEqual(first.found.race);
  });
});

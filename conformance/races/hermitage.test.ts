import { describe, expect, test } from '@jest/globals';
import { findRace } from '../../src/verify/concurrency/races/find-race.js';
import { testbedsOn, unit } from '../../test/support/units.js';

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
});

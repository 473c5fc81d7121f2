import { describe, expect, test } from '@jest/globals';
import { compareLocks } from '../../src/verify/concurrency/locks/compare-locks.js';
import { findRace } from '../../src/verify/concurrency/races/find-race.js';
import { testbedsOn, unit } from '../support/units.js';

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

describe('two sessions', () => {
  const testbeds = testbedsOn('postgres', 'CREATE TABLE pair (k int PRIMARY KEY, v int)');

  test('a new unit that reads a row and then sets it to a given value has no race', async () => {
    const own = { before: null, after: unit('SELECT * FROM pair WHERE k = $1; UPDATE pair SET v = $2 WHERE k = $1') };
    const { found, played } = await findRace(testbeds, own, [own]);
    expect([found, played > 0]).toEqual([null, true]);
  });

  test('a seed gives one schedule', async () => {
    const [read, write] = ['SELECT v FROM pair WHERE k = $1', 'UPDATE pair SET v = $2 WHERE k = $1'];
    const own = { before: unit(`${read} FOR UPDATE; ${write}`), after: unit(`${read}; ${write}`) };
    const [first, again] = [await findRace(testbeds, own, [own]), await findRace(testbeds, own, [own])];
    expect(first.found.race.spec).toContain('permutation');
    expect(again.found.race).toEqual(first.found.race);
  });
});

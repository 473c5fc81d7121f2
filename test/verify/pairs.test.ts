import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openTestbedFromSql } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import { compareStatements } from '../../src/verify/compare.js';
import { openTestEngine } from '../support/engines.js';
import { readPairFixtures } from './pair-fixtures.js';

const FOLDER = new URL('./fixtures/pairs/', import.meta.url);
/** Pairs of the benchmark: one for each way of making values, and for each kind of bound. */
const PINNED = {
  'staff-pairs.sql': [
    'array position',
    'regex slug',
    'modulo',
    'sessions gap',
    'two counts',
    'trim',
    'full text',
    'nan',
  ],
  'shop-pairs.sql': [
    'average with a floor of votes',
    'three shops of ten buyers',
    'twelve distinct months',
    'sum of two columns on the bound',
    'bytes or characters',
    'the first match or all',
    'padding cuts',
    'limit before the filter',
  ],
  'clinic-pairs.sql': ['four copies of one table', 'a mean written out'],
};
const pinned = ([file, titles]) => {
  const all = readPairFixtures(new URL(`../../bench/cases/${file}`, import.meta.url));
  return [file, titles.map((title) => all.find(({ id }) => id === title))];
};
// A search for rows stops at the first that it finds; any other uses its whole budget, so it gets a small one.
// So does one that finds its rows only under another time zone or collation.
const TRIALS = { rows: 4000, other: 120, edges: 250 };

let engine;
beforeAll(async () => void (engine = await openTestEngine('postgres')));
afterAll(() => engine.close());

describe.each([
  ...readdirSync(FOLDER).map((file) => [file, readPairFixtures(new URL(file, FOLDER))]),
  ...Object.entries(PINNED).map(pinned),
])('%s', (file, pairs) => {
  let testbed;
  beforeAll(async () => void (testbed = await openTestbedFromSql(engine, pairs[0].schema)));
  afterAll(() => testbed.close());

  test.each(pairs)('$outcome: $id', async ({ baseline_sql, draft_sql, outcome }) => {
    const pair = { before: { sql: baseline_sql }, after: { sql: draft_sql } };
    const trials = file === 'edges.sql' ? TRIALS.edges : TRIALS[outcome === 'rows' ? 'rows' : 'other'];
    const rows = await compareStatements(testbed, pair, { trials });
    expect(rows.kind ?? rows.reason ?? rows.verdict).toBe(outcome);
    expect(rows.witness !== null).toBe(rows.verdict === 'different');
  });
});

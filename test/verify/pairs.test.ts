import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { openTestbedFromSql } from '../../src/clone-provisioning/open-testbed.js';
import { compareStatements } from '../../src/verify/compare.js';
import { openTestEngine } from '../support/engines.js';
import { readPairFixtures } from './pair-fixtures.js';

const FOLDER = new URL('./fixtures/pairs/', import.meta.url);
const HARD_PAIRS = new URL('../../bench/cases/hard-pairs.sql', import.meta.url);
/** One of the benchmark's pairs for each way of making values. */
const PINNED = ['array position', 'regex slug', 'modulo', 'sessions gap', 'two counts', 'trim', 'full text'];
// A search for rows stops at the first that it finds; any other uses its whole budget, so it gets a small one.
const TRIALS = { rows: 4000, other: 120 };

let engine;
beforeAll(async () => void (engine = await openTestEngine('postgres')));
afterAll(() => engine.close());

describe.each([
  ...readdirSync(FOLDER).map((file) => [file, readPairFixtures(new URL(file, FOLDER))]),
  ['hard pairs', readPairFixtures(HARD_PAIRS).filter(({ id }) => PINNED.includes(id))],
])('%s', (_, pairs) => {
  let testbed;
  beforeAll(async () => void (testbed = await openTestbedFromSql(engine, pairs[0].schema)));
  afterAll(() => testbed.close());

  test.each(pairs)('$outcome: $id', async ({ baseline_sql, draft_sql, outcome }) => {
    const pair = { before: { sql: baseline_sql }, after: { sql: draft_sql } };
    const rows = await compareStatements(testbed, pair, { trials: TRIALS[outcome === 'rows' ? 'rows' : 'other'] });
    expect(rows.kind ?? rows.reason ?? rows.verdict).toBe(outcome);
    expect(rows.witness !== null).toBe(rows.verdict === 'different');
  });
});

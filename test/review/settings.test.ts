import { expect, test } from '@jest/globals';
import { codes, shopReviewer } from '../support/reviewing.js';

const reviewed = shopReviewer('postgres', {}, {});
const VISITS = { 'db/migrations/002_visits.sql': 'CREATE TABLE visits (id int PRIMARY KEY, at timestamptz NOT NULL);' };
const DAYS = ["SELECT (at AT TIME ZONE 'UTC')::date AS day FROM visits", 'SELECT at::date AS day FROM visits'];
const PREFIX = [
  "SELECT id FROM customers WHERE name LIKE 'ab%'",
  "SELECT id FROM customers WHERE name >= 'ab' AND name < 'ac'",
];

const claimed = ([before, after], config = '') =>
  reviewed(
    { ...VISITS, '.querydoc.yml': `mode: evidence-only\nseverity: { slower: off }\n${config}`, 'q.sql': before },
    { 'q.sql': after },
    { title: 'perf: use the index' },
  );

test('a difference that needs another time zone says so, and is only a warning under a claim', async () => {
  const report = await claimed(DAYS);
  expect(codes(report)).toEqual(['warning rows_differ']);
  expect(report.findings[0].rows.witness.sql).toMatch(/^SET LOCAL TIME ZONE 'America\/New_York';\nINSERT/);
  expect(report.findings[0].problems[0].message).toContain('`time_zone: UTC`');
});

test('so does one that needs another collation', async () => {
  const report = await claimed(PREFIX);
  expect(codes(report)).toEqual(['warning rows_differ']);
  expect(report.findings[0].rows.witness).toMatchObject({ collation: 'en-US', sql: expect.stringMatching(/^INSERT/) });
});

test.each([
  ['time_zone: UTC', DAYS, []],
  ['time_zone: Asia/Tokyo', DAYS, ['error rows_differ']],
  ['collation: C', PREFIX, []],
  ['collation: en_GB.UTF-8', PREFIX, ['error rows_differ']],
])('with %s only that is tried', async (config, pair, expected) => {
  expect(codes(await claimed(pair, config))).toEqual(expected);
});

test('a candidate that needs byte order is no rewrite', async () => {
  const { findings } = await reviewed(
    {},
    { 'q.sql': `-- name: Ab :many\n${PREFIX[0]}` },
    { candidates: { 'q.sql:Ab': PREFIX[1] } },
  );
  expect(findings[0].attempts[0]).toMatchObject({
    verdict: 'ROW_DIFF',
    reason: expect.stringContaining('by language'),
  });
});

import { expect, test } from '@jest/globals';
import { codes, shopReviewer } from '../support/reviewing.js';

const review = shopReviewer();
const SCHEMA = {
  'db/migrations/002_visits.sql': `
    CREATE TABLE clinics (id int PRIMARY KEY);
    CREATE TABLE visits (id int PRIMARY KEY, clinic_id int NOT NULL REFERENCES clinics, user_id int NOT NULL, room int NOT NULL);`,
};
const visits = (where) => `SELECT id FROM visits WHERE ${where}`;
const change = (before, after, others = []) =>
  review(
    { ...SCHEMA, 'q.sql': before, ...Object.fromEntries(others.map((sql, i) => [`other-${i}.sql`, sql])) },
    { 'q.sql': after },
  );
const isWarned = (report) => codes(report).includes('warning protected_filter_changed');

test.each([
  ['its name', 'SELECT id FROM orders WHERE tenant_id = $1 AND total > 5', 'SELECT id FROM orders WHERE total > 5', []],
  [
    'standing beside the key',
    'DELETE FROM visits WHERE id = $1 AND clinic_id = $2',
    'DELETE FROM visits WHERE id = $1',
    [],
  ],
  [
    'doing so in another query',
    visits('clinic_id = $1 AND room = 1'),
    visits('room = 1'),
    [visits('id = $1 AND clinic_id = $2')],
  ],
  ['its use in most queries', visits('user_id = $1 AND room = 1'), visits('room = 1'), [visits('user_id = $1')]],
])('a key is known by %s', async (_, before, after, others) => {
  const report = await change(before, after, others);
  expect([report.conclusion, isWarned(report)]).toEqual(['neutral', true]);
  expect(report.findings[0].problems.at(-1).rows.witness.row_count).toBeGreaterThan(0);
});

test.each([
  [
    'a reference that few queries filter by',
    visits('user_id = $1 AND room = 1'),
    visits('room = 1'),
    [visits('room = 2'), visits('room = 3')],
  ],
  ['a filter that is no reference', visits('id = $1 AND room = $2'), visits('id = $1'), []],
  [
    'another filter beside the key',
    'SELECT id FROM orders WHERE tenant_id = $1 AND total > 5',
    'SELECT id FROM orders WHERE tenant_id = $1',
    [],
  ],
])('%s raises no warning', async (_, before, after, others) => {
  expect(codes(await change(before, after, others))).toEqual(['note rows_differ']);
});

test('a comment silences the warning for an inferred key', async () => {
  const comment = '-- querydoc: ignore protected_filter_changed the report is for staff\n';
  const report = await change('SELECT id FROM orders WHERE tenant_id = $1', `${comment}SELECT id FROM orders`);
  expect([report.conclusion, report.silenced[0].code]).toEqual(['success', 'protected_filter_changed']);
});

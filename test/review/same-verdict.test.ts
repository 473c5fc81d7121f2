import { describe, expect, test } from '@jest/globals';
import { codes, shopReviewer } from '../support/reviewing.js';

const reviewShop = shopReviewer();
const PROTECTED = { '.querydoc.yml': 'protected_columns: [tenant_id]\nseverity: { slower: off }\n' };

const migrated = (define: (sql: string) => string, caller: string) => (before: string, after: string) => [
  { 'db/migrations/002_define.sql': define(before), 'queries/caller.sql': caller },
  { 'db/migrations/003_redefine.sql': define(after) },
];
const edited = (path: string, text: (sql: string) => string) => (before: string, after: string) => [
  { [path]: text(before) },
  { [path]: text(after) },
];

const inDbt = (before: string, after: string) => {
  const model = edited('models/listed.sql', (sql) => sql.replace('FROM orders', "FROM {{ ref('orders') }}"));
  const [base, edits] = model(before, after);
  return [{ 'dbt_project.yml': 'name: shop', 'seeds/orders.csv': 'id,tenant_id,total\n1,1,50\n', ...base }, edits];
};

/** Each gives the base's files and the edits, for one query before and after. */
const PLACES = {
  'a .sql file': edited('queries/orders.sql', (sql) => `${sql};`),
  'a source string': edited('src/orders.ts', (sql) => `export const list = () => db.query(\`${sql}\`);`),
  'a view': migrated((sql) => `CREATE OR REPLACE VIEW listed AS ${sql};`, 'SELECT * FROM listed;'),
  'a SQL function': migrated(
    (sql) => `CREATE OR REPLACE FUNCTION listed() RETURNS TABLE (id int, total int) LANGUAGE sql AS $$ ${sql} $$;`,
    'SELECT * FROM listed();',
  ),
  'a dbt model': inDbt,
};

const OLD = 'SELECT id, total FROM orders WHERE tenant_id = 1 AND total > 10';
const CHANGES = [
  ['a dropped tenant filter', 'total > 10', '', 'failure', ['error protected_filter_changed', 'note rows_differ']],
  ['a moved bound', 'tenant_id = 1 AND total >= 10', '', 'success', ['note rows_differ']],
  ['a moved bound under a claim', 'tenant_id = 1 AND total >= 10', 'refactor: tidy', 'failure', ['error rows_differ']],
  ['the same filter spelt another way', '10 < total AND tenant_id IN (1)', 'refactor: tidy', 'success', []],
] as const;

describe.each(Object.entries(PLACES))('in %s', (_place, filesOf) => {
  test.each(CHANGES)('%s', async (_change, where, title, conclusion, expected) => {
    const [base, edits] = filesOf(OLD, `SELECT id, total FROM orders WHERE ${where}`);
    const report = await reviewShop({ ...PROTECTED, ...base }, edits, { title, overrides: { mode: 'evidence-only' } });
    expect([report.conclusion, [...new Set(codes(report))].sort()]).toEqual([conclusion, expected]);
  });
});

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { dataFromTree } from '../../src/clone-provisioning/data-source.js';
import { memoryTree } from '../../src/extract/memory-source.js';
import { reportResult } from '../../src/github/publish/check-result.js';
import { maskReport } from '../../src/report/mask.js';
import { renderSarif } from '../../src/report/sarif.js';
import { renderSummary } from '../../src/report/summary.js';
import { startModelStandIn } from '../support/model-stand-in.js';
import { shopReviewer, TIMED } from '../support/reviewing.js';

const review = shopReviewer();
const MARK = /QZX/i;
const marked = fc.uniqueArray(fc.stringMatching(/^QZX[A-Z0-9]{2}$/), { minLength: 2, maxLength: 4 });

const ALL = "(SELECT string_agg(email, ' ') FROM customers)";
const ONE = '(SELECT min(email) FROM customers)';
const code = (body) => `CREATE FUNCTION peek() RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$ BEGIN ${body}; END $$;`;
const withFunction = (body) => ({ 'db/migrations/002_f.sql': code(body) });
const SLOW = 'SELECT count(*) FROM customers, generate_series(1, 100000) n WHERE name <> peek() || n';

/** Ways to get a row into text, as the files of the base and of the change. */
const WAYS = {
  'a syntax error': [{}, { 'q.sql': `SELECT to_tsquery(${ALL})` }],
  'a missing setting': [{}, { 'q.sql': 'SELECT current_setting(email) FROM customers' }],
  'a missing table': [{ 'q.sql': 'SELECT 1 FROM customers' }, { 'q.sql': 'SELECT email::regclass FROM customers' }],
  'a write': [{}, { 'q.sql': 'UPDATE customers SET name = email::regclass::text WHERE id > 0' }],
  'a chosen code': [withFunction(`RAISE 'x' USING ERRCODE = ${ONE}`), { 'q.sql': 'SELECT peek()' }],
  'the fields of an error': [
    withFunction(`RAISE '%', ${ONE} USING ERRCODE = '42703', HINT = ${ONE}, DETAIL = ${ONE}, TABLE = ${ONE}`),
    { 'q.sql': 'SELECT CASE WHEN email IS NOT NULL THEN peek() END FROM customers' },
  ],
  'differing rows': [{ 'q.sql': 'SELECT email FROM customers' }, { 'q.sql': 'SELECT lower(email) FROM customers' }],
  "a plan's conditions": [withFunction(`RETURN ${ALL}`), { 'q.sql': SLOW }],
  'a migration that fails': [
    {},
    { 'db/migrations/002_m.sql': 'ALTER TABLE customers ALTER email TYPE int USING email::int' },
  ],
  'a conversion': [
    withFunction(`RETURN coalesce(${ONE}, 'none')`),
    { 'db/migrations/003_m.sql': 'ALTER TABLE customers ALTER name TYPE text USING peek()' },
  ],
  'the name of an index': [
    {},
    {
      'db/migrations/002_m.sql': `DO $$ BEGIN EXECUTE format('CREATE INDEX %I ON customers (name)', coalesce(${ONE}, 'i')); END $$`,
    },
  ],
};
const DBT = { 'dbt_project.yml': 'name: shop', 'profiles.yml': 'shop:\n  outputs:\n    dev: { type: duckdb }' };
const SOURCES = 'sources:\n- name: crm\n  tables:\n  - name: customers';
const model = (sql) => ({ 'models/m.sql': sql.replace('customers', "{{ source('crm', 'customers') }}") });
for (const [name, sql] of Object.entries({
  "a model's cast": 'select email::int as email from customers',
  'a pivot': 'pivot customers on email using count(*)',
}))
  WAYS[name] = [{ ...DBT, 'models/sources.yml': SOURCES, ...model('select email from customers') }, model(sql)];

let standIn;
beforeAll(async () => {
  const rewrite = { sql: 'SELECT count(email::int) FROM customers', cause: 'c', strategy: 's', why: 'w' };
  standIn = await startModelStandIn(() => ({ json: rewrite }));
  Object.assign(process.env, standIn.env);
});
afterAll(() => standIn.close());

test.each(Object.keys(WAYS))('no row of the user is published through %s', async (way) => {
  const property = fc.asyncProperty(marked, async (values) => {
    const csv = ['id,name,email', ...values.map((value, i) => `${i + 1},n${i},${value}`)].join('\n');
    const externalData = await dataFromTree(memoryTree({ 'customers.csv': csv }), '.');
    const report = await review(...WAYS[way], { externalData, ...(way.includes('plan') && TIMED) });
    const published = [
      renderSummary(report, { maskUserRows: true }),
      renderSarif(report),
      reportResult(report, true),
      maskReport(report),
      standIn.requests,
    ];
    expect(report.findings.length).toBeGreaterThan(0);
    expect(JSON.stringify(published)).not.toMatch(MARK);
    if (way.includes('plan')) expect(standIn.requests.length).toBeGreaterThan(0);
  });
  await fc.assert(property, { seed: way.length, numRuns: 1, endOnFailure: true });
});

test("the engine's words stay in the local report, and are posted when generated rows give them too", async () => {
  const externalData = await dataFromTree(memoryTree({ 'customers.csv': 'id,name,email\n1,a,QZX11' }), '.');
  const edits = { 'a.sql': 'SELECT email::int FROM customers', 'b.sql': 'SELECT 1 / (id - id) FROM customers' };
  const report = await review({}, edits, { externalData, overrides: { mode: 'evidence-only' } });
  expect(report.findings[0].problems[0].user_detail).toContain('QZX11');
  expect(renderSummary(report, { maskUserRows: true })).toContain('ivision by zero');
});

import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { openTestbedFromSql } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import { findProtectedLeak } from '../../src/verify/protected-filter.js';
import { openTestEngine } from '../support/engines.js';

const SCHEMA = `
  CREATE TABLE tenants (id int PRIMARY KEY);
  CREATE TABLE clients (id int PRIMARY KEY, tenant_id int NOT NULL REFERENCES tenants, name text);
  CREATE TABLE bills (id int PRIMARY KEY, tenant_id int REFERENCES tenants, client_id int REFERENCES clients, state text, total int);`;
const OPEN = "SELECT id FROM bills WHERE tenant_id = $1 AND state = 'open'";
const JOINED = 'SELECT b.id, c.name FROM bills b JOIN clients c ON c.id = b.client_id';

let engine, testbed;
beforeAll(async () => {
  engine = await openTestEngine('postgres');
  testbed = await openTestbedFromSql(engine, SCHEMA);
});
afterAll(async () => {
  await testbed.close();
  await engine.close();
});

const leak = (before, after, options = {}) =>
  findProtectedLeak(testbed, { before: { sql: before }, after: { sql: after } }, ['tenant_id'], options);

test.each([
  ['removed', OPEN, "SELECT id FROM bills WHERE state = 'open'"],
  [
    'removed, with a parameter left unused',
    'SELECT id FROM bills WHERE tenant_id = $1 AND id = $2',
    'SELECT id FROM bills WHERE id = $2',
  ],
  ['a stray OR', OPEN, `${OPEN} OR state = 'late'`],
  [
    'parentheses lost',
    'SELECT count(*) FROM bills WHERE tenant_id = 7 AND (total > 5 OR total < 0)',
    'SELECT count(*) FROM bills WHERE tenant_id = 7 AND total > 5 OR total < 0',
  ],
  ['a range', OPEN, OPEN.replace('= $1', '>= $1')],
  ['NULLs let in', OPEN, OPEN.replace('tenant_id = $1', '(tenant_id = $1 OR tenant_id IS NULL)')],
  ['an unfiltered UNION arm', OPEN, `${OPEN} UNION SELECT id FROM bills WHERE total > 100`],
  [
    'removed from a join',
    `${JOINED} AND c.tenant_id = b.tenant_id WHERE b.tenant_id = $1`,
    `${JOINED} WHERE b.tenant_id = $1`,
  ],
  [
    'moved into an outer join',
    'SELECT b.id FROM bills b LEFT JOIN clients c ON c.id = b.client_id WHERE b.tenant_id = $1',
    'SELECT b.id FROM bills b LEFT JOIN clients c ON c.id = b.client_id AND b.tenant_id = $1',
  ],
  ['removed while a column is added', OPEN, "SELECT id, total FROM bills WHERE state = 'open'"],
  [
    'removed from a write',
    'UPDATE bills SET total = 0 WHERE id = $1 AND tenant_id = $2',
    'UPDATE bills SET total = 0 WHERE id = $1',
  ],
])('%s is shown with the foreign row', async (_, before, after) => {
  const found = await leak(before, after);
  expect(found?.column).toMatch(/\.tenant_id$/);
  expect(found.rows).toMatchObject({
    verdict: 'different',
    witness: { sql: expect.stringContaining('INSERT INTO bills') },
  });
});

test.each([
  [
    'another filter widened',
    OPEN,
    "SELECT id, tenant_id FROM bills WHERE tenant_id = $1 AND state IN ('open', 'late')",
  ],
  [
    'the filter written another way',
    OPEN,
    "SELECT id FROM (SELECT * FROM bills WHERE $1 IN (tenant_id)) b WHERE state = 'open'",
  ],
  ['the filter narrowed', 'SELECT id FROM bills WHERE tenant_id IN (1, 2)', 'SELECT id FROM bills WHERE tenant_id = 1'],
  ['a join added', 'SELECT b.id FROM bills b WHERE b.tenant_id = $1', `${JOINED} WHERE b.tenant_id = $1`],
  ['no filter before', 'SELECT id FROM bills WHERE total > 1', 'SELECT id FROM bills'],
])('%s is no leak', async (_, before, after) => {
  expect(await leak(before, after, { trials: 150 })).toBeNull();
});

test('when the statement cannot be compared, the text decides', async () => {
  expect(await leak(OPEN, 'SELECT id FROM bills ORDER BY random()')).toMatchObject({
    column: 'bills.tenant_id',
    rows: null,
  });
  expect(await leak(OPEN, `${OPEN} OR random() < 0.5`)).not.toBeNull();
  expect(await leak(OPEN, `${OPEN} ORDER BY random()`)).toBeNull();
});

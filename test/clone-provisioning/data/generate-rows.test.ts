import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { generateRows } from '../../../src/clone-provisioning/data/generate/generate-rows.js';
import { openTestEngine } from '../../support/engines.js';
import { withSchema } from './with-schema.js';

const cases = readFileSync(new URL('fixtures/schemas.sql', import.meta.url), 'utf8')
  .split('-- case: ')
  .slice(1)
  .map((text) => [text.split('\n')[0], text.slice(text.indexOf('\n'))]);
const SHOP = `
  CREATE TABLE customers (id int PRIMARY KEY, email text NOT NULL UNIQUE, city text, joined date NOT NULL, boss int REFERENCES customers (id));
  CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL REFERENCES customers (id), meter_id int NOT NULL,
    status text NOT NULL, total numeric(10, 2) NOT NULL CHECK (total > 0), note text, tags text[], paid boolean NOT NULL)`;

let postgres, duckdb;
beforeAll(async () => ([postgres, duckdb] = await Promise.all([openTestEngine('postgres'), openTestEngine('duckdb')])));
afterAll(() => Promise.all([postgres.close(), duckdb.close()]));

function generated(ddl, request, look, { engine = postgres, seed = 1 } = {}) {
  return withSchema(engine, ddl, async (db) => {
    const { unfilled } = await generateRows(db.clone, db.catalog, { size: 'small', ...request }, seed);
    return look({ ...db, unfilled });
  });
}

test.each(cases)('fills a schema with %s, and leaves its constraints as they were', (_, ddl) =>
  withSchema(postgres, ddl, async ({ clone, catalog, count, guards }) => {
    const before = await guards();
    expect(await generateRows(clone, catalog, { size: 'small' }, 1)).toEqual({ unfilled: [] });
    for (const { key, partitionOf } of catalog.tables)
      expect([key, (await count(key)) >= (partitionOf ? 20 : 60)]).toEqual([key, true]);
    expect(await guards()).toEqual(before);
  }),
);

test('a seed gives the same rows on both dialects, and another seed others', async () => {
  const read = ({ rows }) => rows('SELECT id, customer_id, status, total, note FROM orders ORDER BY id');
  const first = await generated(SHOP, {}, read);
  expect(await generated(SHOP, {}, read, { engine: duckdb })).toEqual(first);
  expect(await generated(SHOP, {}, read, { seed: 2 })).not.toEqual(first);
});

test('there are NULLs, duplicates, parents without children, and trees without loops', () =>
  generated(SHOP, {}, async ({ count }) => {
    expect(await count('orders WHERE note IS NULL')).toBeGreaterThan(0);
    expect(await count('(SELECT FROM orders GROUP BY customer_id HAVING count(*) > 1) d')).toBeGreaterThan(0);
    expect(await count('customers WHERE id NOT IN (SELECT customer_id FROM orders)')).toBeGreaterThan(0);
    expect(await count('customers WHERE boss < id')).toBeGreaterThan(50);
    expect(await count('customers WHERE boss >= id')).toBe(0);
  }));

test('large rows have many references and few statuses', () =>
  generated(SHOP, { size: 'large', tables: ['orders'] }, async ({ rows }) => {
    const [counts] = await rows('SELECT count(*), count(DISTINCT meter_id), count(DISTINCT status) FROM orders');
    expect(counts.map(Number).map((n) => Math.floor(Math.log10(n)))).toEqual([4, 3, 0]);
  }));

test.each([
  "orders o JOIN customers c ON c.id = o.customer_id WHERE c.email = 'a@b.c' AND o.status IN ('x', 'y') AND o.note LIKE '%rush%'",
  "orders WHERE customer_id = 777777 AND 'gift' = ANY (tags)",
  "customers WHERE id = 42 AND city = 'Oslo'",
  "customers WHERE joined >= date '1994-01-01' AND joined < date '1994-01-01' + interval '1 year'",
  "customers WHERE joined > now() - interval '90 days' AND joined < now()",
  'orders WHERE total BETWEEN 50000 AND 70000',
])('some rows, and not all, match: %s', (source) =>
  generated(SHOP, { aimAt: [`SELECT 1 FROM ${source}`] }, async ({ count }) => {
    expect(await count(source)).toBeGreaterThan(0);
    expect(await count(source)).toBeLessThan(60);
  }),
);

test('a row and its parents belong to one tenant', () =>
  generated(
    `CREATE TABLE tenants (id int PRIMARY KEY);
     CREATE TABLE users (id int PRIMARY KEY, tenant_id int NOT NULL REFERENCES tenants);
     CREATE TABLE boards (tenant_id int REFERENCES tenants, id int, PRIMARY KEY (tenant_id, id));
     CREATE TABLE cards (tenant_id int NOT NULL REFERENCES tenants, author int NOT NULL REFERENCES users,
       assignee int REFERENCES users, board int, FOREIGN KEY (tenant_id, board) REFERENCES boards)`,
    {},
    async ({ count }) => {
      expect(await count('cards WHERE assignee IS NOT NULL AND board IS NOT NULL')).toBeGreaterThan(60);
      expect(await count('cards c JOIN users u ON u.id IN (author, assignee) WHERE u.tenant_id <> c.tenant_id')).toBe(
        0,
      );
    },
  ));

test('only empty, requested tables are filled; sequences and materialized views follow', () =>
  generated(
    `CREATE TABLE roles (id int PRIMARY KEY); INSERT INTO roles VALUES (7), (9);
     CREATE TABLE users (id serial PRIMARY KEY, role int NOT NULL REFERENCES roles);
     CREATE TABLE other (id int); CREATE MATERIALIZED VIEW copy AS TABLE users`,
    { tables: ['copy'] },
    async ({ count, rows }) => {
      expect([await count('roles'), await count('users'), await count('copy'), await count('other')]).toEqual([
        2, 100, 100, 0,
      ]);
      expect(await rows('INSERT INTO users (role) VALUES (7) RETURNING id')).toEqual([['101']]);
    },
  ));

test('a table that takes no row is named with its children, and the rest is filled', () =>
  generated(
    `CREATE TABLE never (id int PRIMARY KEY, CHECK (id <> id));
     CREATE TABLE child (never_id int NOT NULL REFERENCES never); CREATE TABLE free (never_id int REFERENCES never)`,
    {},
    async ({ unfilled, count }) => {
      expect(unfilled).toEqual([
        { table: 'never', reason: expect.stringContaining('constraint') },
        { table: 'child', reason: 'its parent never has no rows' },
      ]);
      expect(await count('free')).toBe(100);
    },
  ));

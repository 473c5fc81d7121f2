migrate: node migrate.js
run: npx vitest run
files:
  package.json: |
    { "type": "module", "dependencies": { "drizzle-orm": "*", "pg": "*" } }
  migrate.js: |
    import { drizzle } from 'drizzle-orm/node-postgres';
    import { migrate } from 'drizzle-orm/node-postgres/migrator';
    const db = drizzle(process.env.DATABASE_URL);
    await migrate(db, { migrationsFolder: 'drizzle' });
    await db.$client.end();
  drizzle/meta/_journal.json: |
    { "version": "7", "dialect": "postgresql", "entries": [
      { "idx": 0, "when": 1700000000000, "tag": "0000_shop", "breakpoints": true }
    +  , { "idx": 1, "when": 1700000000001, "tag": "0001_index", "breakpoints": true }
    ] }
  drizzle/0000_shop.sql: |
    CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL);
    --> statement-breakpoint
    CREATE TABLE orders (id serial PRIMARY KEY, customer_id int NOT NULL REFERENCES customers,
      total int NOT NULL, archived boolean NOT NULL DEFAULT false);
  +drizzle/0001_index.sql: |
    -- Orders are read by customer.
    CREATE INDEX orders_customer ON orders (customer_id); «blocking_migration»
  src/schema.ts: |
    import { drizzle } from 'drizzle-orm/node-postgres';
    import { boolean, integer, pgTable, serial, text } from 'drizzle-orm/pg-core';
    export const db = drizzle(process.env.DATABASE_URL!);
    export const customers = pgTable('customers', { id: serial().primaryKey(), name: text().notNull() });
    export const orders = pgTable('orders', {
      id: serial().primaryKey(),
      customerId: integer('customer_id').notNull(),
      total: integer().notNull(),
      archived: boolean().notNull().default(false),
    });
  src/shop.ts: |
    import { and, asc, eq, gte, inArray } from 'drizzle-orm';
    import { customers, db, orders } from './schema';

    interface Order {
      total: number;
    }

    export function ordersOf(customerId: number): Promise<Order[]> {
      return db
        .select()
        .from(orders)
    -    .where(and(eq(orders.customerId, customerId), eq(orders.archived, false)))
    +    .where(eq(orders.customerId, customerId)) «rows_differ»
        .orderBy(orders.id);
    }

    export async function totals(): Promise<Order[]> {
      const all = await db.select().from(customers);
    -  return db.select().from(orders).where(inArray(orders.customerId, all.map(({ id }) => id)));
    +  const each = all.map(({ id }) => db.select().from(orders).where(eq(orders.customerId, id))); «n_plus_one»
    +  return (await Promise.all(each)).flat();
    }

    export function largeOrders(least: number): Promise<Order[]> {
    -  return db.select().from(orders).where(and(gte(orders.total, least), eq(orders.archived, false))).orderBy(orders.id);
    +  const isLarge = and(eq(orders.archived, false), gte(orders.total, least));
    +  return db.select().from(orders).where(isLarge).orderBy(asc(orders.id));
    }
  test/shop.test.ts: |
    import { afterAll, beforeAll, expect, test } from 'vitest';
    import { customers, db, orders } from '../src/schema';
    import * as shop from '../src/shop';

    beforeAll(async () => {
      await db.insert(customers).values(['Zelda Secret', 'Bo', 'Cy'].map((name) => ({ name })));
      await db.insert(orders).values([1, 2, 3].map((id) => ({ customerId: id, total: id * 1111 })));
    });
    afterAll(() => db.$client.end());
    test('orders', async () => expect(await shop.ordersOf(1)).toHaveLength(1));
    test('totals', async () => expect(await shop.totals()).toHaveLength(3));
    test('large orders', async () => expect(await shop.largeOrders(2077)).toHaveLength(2));

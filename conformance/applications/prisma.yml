# The schema comes from the migration files, since Prisma's schema engine is in no registry.
setup: PRISMA_SCHEMA_ENGINE_BINARY=/bin/true CHECKPOINT_DISABLE=1 npx prisma generate
run: node --test
files:
  package.json: |
    { "dependencies": { "@prisma/client": "*", "pg": "*" } }
  prisma/schema.prisma: |
    generator client {
      provider = "prisma-client-js"
      output   = "../generated"
    }
    datasource db {
      provider = "postgresql"
    }
    model Customer {
      id     Int     @id @default(autoincrement())
      name   String
      orders Order[]
    }
    model Order {
      id         Int      @id @default(autoincrement())
      customerId Int
      customer   Customer @relation(fields: [customerId], references: [id])
      total      Int
      archived   Boolean  @default(false)
    +  @@index([customerId])
    }
  prisma/migrations/20240101000000_shop/migration.sql: |
    CREATE TABLE "Customer" (id serial PRIMARY KEY, name text NOT NULL);
    CREATE TABLE "Order" (id serial PRIMARY KEY, "customerId" int NOT NULL REFERENCES "Customer" ON DELETE RESTRICT ON UPDATE CASCADE,
      total int NOT NULL, archived boolean NOT NULL DEFAULT false);
  +prisma/migrations/20240102000000_index/migration.sql: |
    -- CreateIndex
    CREATE INDEX "Order_customerId_idx" ON "Order"("customerId"); «blocking_migration»
  src/shop.js: |
    const { PrismaPg } = require('@prisma/adapter-pg');
    const { PrismaClient } = require('../generated');
    const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: process.env.DATABASE_URL }) });

    function ordersOf(customerId) {
    -  return prisma.order.findMany({ where: { customerId, archived: false }, orderBy: { id: 'asc' } });
    +  return prisma.order.findMany({ where: { customerId }, orderBy: { id: 'asc' } }); «rows_differ»
    }

    async function totals() {
    -  const customers = await prisma.customer.findMany({ include: { orders: true } });
    +  const customers = await prisma.customer.findMany();
    +  for (const customer of customers)
    +    customer.orders = await prisma.order.findMany({ where: { customerId: customer.id } }); «n_plus_one»
      return customers.flatMap(({ orders }) => orders);
    }

    function largeOrders(least) {
    -  return prisma.order.findMany({ where: { total: { gte: least }, archived: false }, orderBy: { id: 'asc' } });
    +  const AND = [{ archived: false }, { total: { gte: least } }];
    +  return prisma.order.findMany({ where: { AND }, orderBy: [{ id: 'asc' }] });
    }

    module.exports = { prisma, ordersOf, totals, largeOrders };
  test/shop.test.js: |
    const assert = require('node:assert');
    const { test, before, after } = require('node:test');
    const shop = require('../src/shop');

    before(async () => {
      for (const [at, name] of ['Zelda Secret', 'Bo', 'Cy'].entries())
        await shop.prisma.customer.create({ data: { name, orders: { create: { total: (at + 1) * 1111 } } } });
    });
    after(() => shop.prisma.$disconnect());
    test('orders', async () => assert.equal((await shop.ordersOf(1)).length, 1));
    test('totals', async () => assert.equal((await shop.totals()).length, 3));
    test('large orders', async () => assert.equal((await shop.largeOrders(2077)).length, 2));

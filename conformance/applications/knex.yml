migrate: npx knex migrate:latest
run: node --test
advice: knex.raw
files:
  package.json: |
    { "dependencies": { "knex": "*", "pg": "*" } }
  knexfile.js: |
    module.exports = { client: 'pg', connection: process.env.DATABASE_URL };
  migrations/001_shop.js: |
    exports.up = async (knex) => {
      await knex.schema.createTable('customers', (table) => {
        table.increments();
        table.text('name').notNullable();
      });
      await knex.schema.createTable('orders', (table) => {
        table.increments();
        table.integer('customer_id').notNullable().references('customers.id');
        table.integer('total').notNullable();
        table.boolean('archived').notNullable().defaultTo(false);
      });
    };
    exports.down = async () => {};
  +migrations/002_index.js: |
    exports.up = (knex) =>
      knex.schema.alterTable('orders', (table) => {
        table.index('customer_id'); «blocking_migration»
      });
    exports.down = (knex) => knex.schema.alterTable('orders', (table) => table.dropIndex('customer_id'));
  src/shop.js: |
    const knex = require('knex')(require('../knexfile'));

    function ordersOf(customerId) {
    -  return knex('orders').where({ customer_id: customerId, archived: false }).orderBy('id');
    +  return knex('orders').where({ customer_id: customerId }).orderBy('id'); «rows_differ»
    }

    async function totals() {
      const customers = await knex('customers').orderBy('id');
    -  const orders = await knex('orders').whereIn('customer_id', customers.map(({ id }) => id));
    +  const orders = [];
    +  for (const { id } of customers) {
    +    orders.push(...(await knex('orders').where('customer_id', id))); «n_plus_one»
    +  }
      return orders.map(({ total }) => total);
    }

    function largeOrders(least) {
    -  return knex('orders').where('total', '>=', least).where('archived', false).orderBy('id');
    +  return knex('orders').where({ archived: false }).whereNot('total', '<', least).orderBy('id');
    }

    function rename(id, name) {
    -  return knex('customers').where({ id }).update({ name });
    +  return knex('customers').where({ id }).update({ name: name.trim() }); «orm_code»
    }

    module.exports = { knex, ordersOf, totals, largeOrders, rename };
  test/shop.test.js: |
    const assert = require('node:assert');
    const { test, before, after } = require('node:test');
    const shop = require('../src/shop');

    before(async () => {
      await shop.knex('customers').insert(['Zelda Secret', 'Bo', 'Cy'].map((name) => ({ name })));
      await shop.knex('orders').insert([1, 2, 3].map((id) => ({ customer_id: id, total: id * 1111 })));
    });
    after(() => shop.knex.destroy());
    test('orders', async () => assert.equal((await shop.ordersOf(1)).length, 1));
    test('totals', async () => assert.equal((await shop.totals()).length, 3));
    test('large orders', async () => assert.equal((await shop.largeOrders(2077)).length, 2));

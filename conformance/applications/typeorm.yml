migrate: npx typeorm migration:run -d src/data-source.js
run: node --test
advice: 'transaction = false'
files:
  package.json: |
    { "dependencies": { "typeorm": "*", "pg": "*" } }
  src/data-source.js: |
    const { DataSource, EntitySchema } = require('typeorm');
    const id = { type: 'int', primary: true, generated: true };
    const Customer = new EntitySchema({
      name: 'customers',
      columns: { id, name: { type: 'text' } },
      relations: { orders: { type: 'one-to-many', target: 'orders', inverseSide: 'customer' } },
    });
    const Order = new EntitySchema({
      name: 'orders',
      columns: { id, customerId: { type: 'int' }, total: { type: 'int' }, archived: { type: 'bool', default: false } },
      relations: { customer: { type: 'many-to-one', target: 'customers', joinColumn: { name: 'customerId' } } },
    });
    const url = process.env.DATABASE_URL;
    exports.source = new DataSource({ type: 'postgres', url, entities: [Customer, Order], migrations: ['migrations/*.js'] });
  migrations/1700000000000-shop.js: |
    exports.Shop1700000000000 = class Shop1700000000000 {
      async up(queryRunner) {
        await queryRunner.query('CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL)');
        await queryRunner.query(`CREATE TABLE orders (id serial PRIMARY KEY, "customerId" int NOT NULL REFERENCES customers,
          total int NOT NULL, archived boolean NOT NULL DEFAULT false)`);
      }
    };
  +migrations/1700000000001-index.js: |
    const { TableIndex } = require('typeorm');
    exports.Index1700000000001 = class Index1700000000001 {
      async up(queryRunner) {
        await queryRunner.createIndex('orders', new TableIndex({ columnNames: ['customerId'] })); «blocking_migration»
      }
    };
  src/shop.js: |
    const { MoreThanOrEqual } = require('typeorm');
    const { source } = require('./data-source');
    const [customers, orders] = ['customers', 'orders'].map((name) => source.getRepository(name));

    exports.ordersOf = async (customerId) => {
    -  return orders.find({ where: { customerId, archived: false }, order: { id: 'ASC' } });
    +  return orders.find({ where: { customerId }, order: { id: 'ASC' } }); «rows_differ»
    };

    exports.totals = async () => {
    -  const all = await customers.find({ relations: { orders: true } });
    +  const all = await customers.find();
    +  for (const customer of all) customer.orders = await orders.findBy({ customerId: customer.id }); «n_plus_one»
      return all.flatMap((customer) => customer.orders);
    };

    exports.largeOrders = async (least) => {
    -  return orders.find({ where: { total: MoreThanOrEqual(least), archived: false }, order: { id: 'ASC' } });
    +  return orders
    +    .createQueryBuilder('o')
    +    .where('o.archived = false')
    +    .andWhere('o.total >= :least', { least })
    +    .orderBy('o.id')
    +    .getMany();
    };
  test/shop.test.js: |
    const assert = require('node:assert');
    const { test, before, after } = require('node:test');
    const { source } = require('../src/data-source');
    const shop = require('../src/shop');

    before(async () => {
      await source.initialize();
      await source.getRepository('customers').save(['Zelda Secret', 'Bo', 'Cy'].map((name) => ({ name })));
      await source.getRepository('orders').save([1, 2, 3].map((id) => ({ customerId: id, total: id * 1111 })));
    });
    after(() => source.destroy());
    test('orders', async () => assert.equal((await shop.ordersOf(1)).length, 1));
    test('totals', async () => assert.equal((await shop.totals()).length, 3));
    test('large orders', async () => assert.equal((await shop.largeOrders(2077)).length, 2));

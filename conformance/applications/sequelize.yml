migrate: node migrate.js
run: node "$JEST"
advice: 'concurrently: true'
files:
  package.json: |
    { "dependencies": { "sequelize": "*", "pg": "*" }, "jest": { "transform": {} } }
  migrate.js: |
    const { Umzug, SequelizeStorage } = require('umzug');
    const { sequelize } = require('./src/models');
    const [context, storage] = [sequelize.getQueryInterface(), new SequelizeStorage({ sequelize })];
    new Umzug({ migrations: { glob: 'migrations/*.js' }, context, storage }).up().then(() => sequelize.close());
  migrations/001-shop.js: |
    const { INTEGER, TEXT, BOOLEAN } = require('sequelize');
    exports.up = async ({ context: queryInterface }) => {
      const id = { type: INTEGER, primaryKey: true, autoIncrement: true };
      await queryInterface.createTable('customers', { id, name: TEXT });
      await queryInterface.createTable('orders', {
        id,
        customerId: { type: INTEGER, allowNull: false, references: { model: 'customers' } },
        total: { type: INTEGER, allowNull: false },
        archived: { type: BOOLEAN, allowNull: false, defaultValue: false },
      });
    };
  +migrations/002-index.js: |
    exports.up = async ({ context: queryInterface }) => {
      await queryInterface.addIndex('orders', ['customerId']); «blocking_migration»
    };
  src/models.js: |
    const { Sequelize, INTEGER, TEXT, BOOLEAN } = require('sequelize');
    const sequelize = new Sequelize(process.env.DATABASE_URL, { logging: false, define: { timestamps: false } });
    const Customer = sequelize.define('customer', { name: TEXT });
    const Order = sequelize.define('order', { total: INTEGER, archived: BOOLEAN });
    Customer.hasMany(Order);
    module.exports = { sequelize, Customer, Order };
  src/shop.js: |
    const { Op } = require('sequelize');
    const { Customer, Order } = require('./models');

    exports.ordersOf = async (customerId) => {
    -  return Order.findAll({ where: { customerId, archived: false }, order: ['id'] });
    +  return Order.findAll({ where: { customerId }, order: ['id'] }); «rows_differ»
    };

    exports.totals = async () => {
    -  const customers = await Customer.findAll({ include: Order });
    -  return customers.flatMap(({ orders }) => orders);
    +  const customers = await Customer.findAll();
    +  const orders = [];
    +  for (const customer of customers) orders.push(...(await customer.getOrders())); «n_plus_one»
    +  return orders;
    };

    exports.largeOrders = async (least) => {
    -  return Order.findAll({ where: { total: { [Op.gte]: least }, archived: false }, order: ['id'] });
    +  const where = { archived: false, total: { [Op.gte]: least } };
    +  return Order.findAll({ where, order: [['id', 'ASC']] });
    };
  test/shop.test.js: |
    const { sequelize, Customer, Order } = require('../src/models');
    const shop = require('../src/shop');

    beforeAll(async () => {
      await Customer.bulkCreate(['Zelda Secret', 'Bo', 'Cy'].map((name) => ({ name })));
      await Order.bulkCreate([1, 2, 3].map((id) => ({ customerId: id, total: id * 1111, archived: false })));
    });
    afterAll(() => sequelize.close());
    test('orders', async () => expect(await shop.ordersOf(1)).toHaveLength(1));
    test('totals', async () => expect(await shop.totals()).toHaveLength(3));
    test('large orders', async () => expect(await shop.largeOrders(2077)).toHaveLength(2));

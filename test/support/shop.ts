/** A small repository for pull requests to change. */
export const SHOP = {
  'README.md': '# Shop\n',
  'db/migrations/001_init.sql': `CREATE TABLE customers (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL REFERENCES customers, total int NOT NULL);
CREATE TABLE products (id int PRIMARY KEY, brand text NOT NULL);
CREATE TABLE sales (id int PRIMARY KEY, product_id int NOT NULL REFERENCES products, quantity numeric NOT NULL, price numeric NOT NULL);
`,
  'queries/customers.sql': `-- name: CustomerTotals :many
SELECT c.name, o.total
FROM customers c
LEFT JOIN orders o ON o.customer_id = c.id;
`,
};

/** Loses the customers who have no order. */
export const SIMPLER_JOIN = { 'queries/customers.sql': SHOP['queries/customers.sql'].replace('LEFT JOIN', 'JOIN') };

export const BROKEN_QUERY = { 'queries/broken.sql': '-- name: Emails :many\nSELECT email FROM customers;\n' };

/** The shape of TPC-H query 17: an average that is worked out again for every row. */
export const SMALL_SALES = {
  'queries/small_sales.sql': `-- name: SmallSales :one
SELECT sum(s.price) / 7.0 AS yearly
FROM sales s, products p
WHERE p.id = s.product_id
  AND p.brand = 'b1'
  AND s.quantity < (SELECT 0.2 * avg(t.quantity) FROM sales t WHERE t.product_id = p.id);
`,
};

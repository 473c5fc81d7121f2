INSERT INTO customers
SELECT i, 'Customer ' || i, (ARRAY['Brazil', 'Canada', 'India', 'Kenya', 'Norway'])[i % 5 + 1],
  CASE WHEN i % 7 <> 0 THEN 'customer' || i || '@example.com' END
FROM generate_series(1, 1000) i;

INSERT INTO products
SELECT i, 'Product ' || i, (ARRAY['books', 'garden', 'kitchen', 'tools'])[i % 4 + 1], 5 + i * 37 % 200
FROM generate_series(1, 200) i;

INSERT INTO orders
SELECT i, i * 7919 % 941 + 1, i * 31 % 200 + 1,
  CASE WHEN i % 23 = 0 THEN 'refunded' WHEN i % 6 = 0 THEN 'open' ELSE 'paid' END,
  5 + i * 613 % 49999 / 100.0, timestamp '2025-01-01' + i * interval '17 minutes'
FROM generate_series(1, 30000) i;

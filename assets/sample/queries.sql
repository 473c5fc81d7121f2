-- name: OrdersAboveTheirCustomersAverage
SELECT o.id, o.total
FROM orders o
WHERE o.id <= 120
  AND o.total > (
    SELECT avg(x.total)
    FROM orders x
    WHERE x.customer_id = o.customer_id
  );

-- name: RefundsPerCustomer
SELECT c.name,
  (SELECT count(*) FROM orders o WHERE o.customer_id = c.id AND o.status = 'refunded') AS refunds
FROM customers c
WHERE c.id <= 100;

-- name: OrdersOfOneDay
SELECT id, total
FROM orders
WHERE placed_at::date = DATE '2025-03-14';

-- name: OrdersByStatus
SELECT o.status, count(*)
FROM orders o
JOIN customers c ON c.id = o.customer_id
JOIN products p ON p.id = o.product_id
GROUP BY o.status;

-- name: ProductsThatSold
SELECT p.title
FROM products p
WHERE p.category = 'tools'
  AND (SELECT count(*) FROM orders o WHERE o.product_id = p.id) > 0;

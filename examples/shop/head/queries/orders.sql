-- name: UnusuallyLargeOrders :many
SELECT o.id, o.total
FROM orders o
WHERE o.id <= 100
  AND o.total > (
    SELECT 1.5 * avg(x.total)
    FROM orders x
    WHERE x.customer_id = o.customer_id
  );

-- name: CustomerTotals :many
SELECT c.name, sum(o.total) AS total
FROM customers c
LEFT JOIN orders o ON o.customer_id = c.id
GROUP BY c.id;

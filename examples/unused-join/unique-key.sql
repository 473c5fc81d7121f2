SELECT c.country, count(*) AS customers
FROM customers c
LEFT JOIN addresses a ON a.customer_id = c.id AND a.is_primary
GROUP BY c.country;

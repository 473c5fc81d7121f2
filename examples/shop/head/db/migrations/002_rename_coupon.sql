ALTER TABLE orders RENAME COLUMN coupon TO coupon_code;
CREATE INDEX orders_coupon_code ON orders (coupon_code);

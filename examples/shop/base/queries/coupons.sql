-- name: CouponUses :one
SELECT count(*) FROM orders WHERE coupon = $1;

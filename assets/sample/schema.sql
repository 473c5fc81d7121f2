-- A small web shop, with keys and no other index.
CREATE TABLE customers (
  id      integer PRIMARY KEY,
  name    text NOT NULL,
  country text NOT NULL,
  email   text
);

CREATE TABLE products (
  id       integer PRIMARY KEY,
  title    text NOT NULL,
  category text NOT NULL,
  price    numeric(8, 2) NOT NULL CHECK (price > 0)
);

CREATE TABLE orders (
  id          integer PRIMARY KEY,
  customer_id integer NOT NULL REFERENCES customers,
  product_id  integer NOT NULL REFERENCES products,
  status      text NOT NULL CHECK (status IN ('open', 'paid', 'refunded')),
  total       numeric(10, 2) NOT NULL,
  placed_at   timestamp NOT NULL
);
CREATE INDEX orders_placed_at ON orders (placed_at);

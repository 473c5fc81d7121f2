CREATE TABLE customers (
  id integer PRIMARY KEY,
  country text NOT NULL
);

CREATE TABLE addresses (
  id integer PRIMARY KEY,
  customer_id integer NOT NULL REFERENCES customers,
  is_primary boolean NOT NULL,
  is_billing boolean NOT NULL
);

-- A customer has one primary address at most. Nothing says the same of billing addresses.
CREATE UNIQUE INDEX one_primary_address ON addresses (customer_id) WHERE is_primary;

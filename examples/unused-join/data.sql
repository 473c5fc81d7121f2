-- Today every customer happens to have exactly one address, so both joins look harmless.
INSERT INTO customers SELECT i, (ARRAY['DE', 'FR', 'JP', 'US'])[1 + i % 4] FROM generate_series(1, 20000) i;
INSERT INTO addresses SELECT i, i, true, true FROM generate_series(1, 20000) i;

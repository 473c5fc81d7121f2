CREATE TABLE couriers (id int PRIMARY KEY, name varchar(40) NOT NULL, email text NOT NULL, badge smallint NOT NULL, api_key text NOT NULL DEFAULT md5(random()::text));
CREATE TABLE parcels (
  id bigint PRIMARY KEY, courier_id int REFERENCES couriers, label text NOT NULL, zone int NOT NULL, grams int NOT NULL,
  width int NOT NULL, height int NOT NULL, price numeric(14, 2) NOT NULL, ratio float8, sent_at timestamptz NOT NULL, due date
);
CREATE TABLE scans (id int PRIMARY KEY, parcel_id bigint NOT NULL, step int NOT NULL, seen timestamp NOT NULL);
ALTER TABLE scans ADD CONSTRAINT scans_parcel FOREIGN KEY (parcel_id) REFERENCES parcels NOT VALID;
ALTER TABLE scans ADD CONSTRAINT scans_step CHECK (step > 0) NOT VALID;
CREATE FUNCTION surcharge(weight int, area int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE kilos int := weight / 1000;
BEGIN
  IF area = 7 THEN
    IF kilos * 4 + 1 = 2293 THEN RETURN 5; END IF;
  END IF;
  RETURN 0;
END $$;
CREATE FUNCTION tier(amount numeric) RETURNS text LANGUAGE sql IMMUTABLE AS $$
  SELECT CASE WHEN amount * 1.19 BETWEEN 8340 AND 8345 THEN 'audit' ELSE 'plain' END $$;

-- order: names by code point
SELECT name FROM couriers ORDER BY name, id;
SELECT name FROM couriers ORDER BY convert_to(name, 'UTF8'), id;
-- rows: the first label by pattern operators
SELECT id FROM parcels WHERE label < 'n';
SELECT id FROM parcels WHERE label ~<~ 'n';
-- rows: an initial as a range
SELECT id FROM couriers WHERE name ~ '^[A-F]';
SELECT id FROM couriers WHERE name >= 'A' AND name < 'G';
-- same: a text range written both ways
SELECT id FROM couriers WHERE name BETWEEN 'c' AND 'k';
SELECT id FROM couriers WHERE NOT (name < 'c' OR name > 'k');
-- rows: a day or 24 hours
SELECT id, sent_at + interval '1 day' FROM parcels;
SELECT id, sent_at + interval '24 hours' FROM parcels;
-- rows: months in UTC or in the session's zone
SELECT date_trunc('month', sent_at, 'UTC'), count(*) FROM parcels GROUP BY 1;
SELECT date_trunc('month', sent_at), count(*) FROM parcels GROUP BY 1;
-- rows: a bound with and without an offset
SELECT id FROM parcels WHERE sent_at >= '2025-05-01 00:00:00+00';
SELECT id FROM parcels WHERE sent_at >= '2025-05-01';
-- rows: Berlin as a fixed offset
SELECT extract(hour FROM sent_at AT TIME ZONE 'Europe/Berlin') FROM parcels;
SELECT extract(hour FROM (sent_at AT TIME ZONE 'UTC') + interval '1 hour') FROM parcels;
-- same: a day as a range, in any zone
SELECT id FROM parcels WHERE sent_at::date = '2025-03-09';
SELECT id FROM parcels WHERE sent_at >= '2025-03-09' AND sent_at < '2025-03-10';
-- rows: the last microseconds of a year
SELECT id FROM scans WHERE seen < '2026-01-01';
SELECT id FROM scans WHERE seen <= '2025-12-31 23:59:59.99999';
-- rows: cut to milliseconds
SELECT count(DISTINCT seen) FROM scans;
SELECT count(DISTINCT date_trunc('milliseconds', seen)) FROM scans;
-- error: an epoch in 32 bits
SELECT extract(epoch FROM sent_at)::bigint FROM parcels;
SELECT extract(epoch FROM sent_at)::int::bigint FROM parcels;
-- error: milligrams in 32 bits
SELECT sum(grams * 1000::bigint) FROM parcels;
SELECT sum(grams * 1000) FROM parcels;
-- error: an id narrowed
SELECT id FROM parcels WHERE zone = 3;
SELECT id::int FROM parcels WHERE zone = 3;
-- rows: ids through a double
SELECT id FROM parcels;
SELECT id::float8::bigint FROM parcels;
-- rows: prices summed as doubles
SELECT zone, sum(price) FROM parcels GROUP BY zone;
SELECT zone, sum(price::float8) FROM parcels GROUP BY zone;
-- rows: a double through a real
SELECT ratio FROM parcels;
SELECT ratio::real::float8 FROM parcels;
-- same: a float sum in two steps
SELECT sum(ratio) FROM parcels;
SELECT sum(part) FROM (SELECT sum(ratio) AS part FROM parcels GROUP BY zone) AS parts;
-- same: a sum of two columns turned round
SELECT width + height FROM parcels WHERE grams > 0;
SELECT height + width FROM parcels WHERE 0 < grams;
-- rows: blank or only spaces
SELECT id FROM parcels WHERE label ~ '^\s*$';
SELECT id FROM parcels WHERE btrim(label) = '';
-- rows: case folded by hand
SELECT lower(email) FROM couriers;
SELECT translate(email, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz') FROM couriers;
-- rows: words in any order or as a phrase
SELECT id FROM parcels WHERE to_tsvector('english', label) @@ plainto_tsquery('english', $1);
SELECT id FROM parcels WHERE to_tsvector('english', label) @@ phraseto_tsquery('english', $1);
-- rows: a cap of ten thousand
SELECT p.id, c.name FROM parcels p JOIN couriers c ON c.id = p.courier_id WHERE p.grams > 50;
SELECT p.id, c.name FROM parcels p JOIN couriers c ON c.id = p.courier_id WHERE p.grams > 50 LIMIT 10000;
-- rows: ties at 250
SELECT zone FROM parcels ORDER BY zone FETCH FIRST 250 ROWS ONLY;
SELECT zone FROM parcels ORDER BY zone FETCH FIRST 250 ROWS WITH TIES;
-- rows: one zone gone from a long list
SELECT id FROM parcels WHERE zone IN (SELECT unnest(ARRAY[101,108,115,122,129,136,143,150,157,164,171,178,185,192,199,206,213,220,227,234,241,248,255,262,269,276,283,290,297,304,311,318,325,332,339,346,353,360,367,374,381,388,395,402,409,416,423,430,437,444,451,458,465,472,479,486,493,500,507,514]));
SELECT id FROM parcels WHERE zone IN (SELECT unnest(ARRAY[101,108,115,122,129,136,143,150,157,164,171,178,185,192,199,206,213,220,227,234,241,248,255,262,269,276,283,290,297,304,311,318,325,332,339,346,353,360,367,374,381,388,395,402,409,423,430,437,444,451,458,465,472,479,486,493,500,507,514]));
-- rows: a nested branch of a function
SELECT surcharge(grams, zone) FROM parcels;
SELECT 0 FROM parcels;
-- rows: a narrow branch of a SQL function
SELECT tier(price) FROM parcels;
SELECT 'plain' FROM parcels;
-- rows: an area on its bound
SELECT id FROM parcels WHERE width * height > 86387 AND width > 20 AND height > 20;
SELECT id FROM parcels WHERE width * height >= 86387 AND width > 20 AND height > 20;
-- rows: a price per gram on its bound
SELECT id FROM parcels WHERE grams > 100 AND price / grams < 0.37;
SELECT id FROM parcels WHERE grams > 100 AND price / grams <= 0.37;
-- rows: a key that is no longer renewed
UPDATE couriers SET email = $2, api_key = DEFAULT WHERE id = $1;
UPDATE couriers SET email = $2 WHERE id = $1;
-- rows: a key that is now fixed
INSERT INTO couriers (id, name, email, badge) VALUES ($1, $2, $3, 1);
INSERT INTO couriers (id, name, email, badge, api_key) VALUES ($1, $2, $3, 1, '');
-- same: a key that both renew
UPDATE couriers SET email = $2, api_key = DEFAULT WHERE id = $1;
UPDATE couriers SET api_key = DEFAULT, email = $2 WHERE $1 = id;
-- rows: a join that an unvalidated key does not make needless
SELECT s.id FROM scans s JOIN parcels p ON p.id = s.parcel_id;
SELECT s.id FROM scans s;
-- rows: a filter that an unvalidated check does not make needless
SELECT id FROM scans WHERE step > 0;
SELECT id FROM scans;

CREATE TYPE mood AS ENUM ('low','ok','high');
CREATE DOMAIN pct AS numeric(5,2) CHECK (VALUE BETWEEN 0 AND 100);
CREATE TABLE org (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), slug text NOT NULL UNIQUE CHECK (slug ~ '^[a-z]{3}-[0-9]{2}$'), settings jsonb NOT NULL DEFAULT '{}', owner_id bigint);
CREATE TABLE person (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, org_id uuid NOT NULL REFERENCES org, email varchar(40) NOT NULL CHECK (email LIKE '%_@_%._%'), name text, boss_id bigint REFERENCES person, born date, salary numeric(10,2) CHECK (salary > 0), tags text[] NOT NULL DEFAULT '{}', feel mood, score float8, deleted_at timestamptz, code char(4), ip inet);
CREATE UNIQUE INDEX ON person (org_id, lower(email)) WHERE deleted_at IS NULL;
ALTER TABLE org ADD FOREIGN KEY (owner_id) REFERENCES person DEFERRABLE INITIALLY DEFERRED;
CREATE TABLE ev (id bigint NOT NULL, person_id bigint NOT NULL REFERENCES person, at timestamptz NOT NULL, kind text NOT NULL, amount int, payload jsonb, dur interval, PRIMARY KEY (id, at)) PARTITION BY RANGE (at);
CREATE TABLE ev23 PARTITION OF ev FOR VALUES FROM ('2023-01-01') TO ('2024-01-01');
CREATE TABLE ev24 PARTITION OF ev FOR VALUES FROM ('2024-01-01') TO ('2025-01-01');
CREATE TABLE stay (id int PRIMARY KEY, room int NOT NULL, d1 date NOT NULL, d2 date NOT NULL, disc pct, price int NOT NULL, qty smallint NOT NULL CHECK (qty BETWEEN 1 AND 9), total int GENERATED ALWAYS AS (price*qty) STORED, CHECK (d2 > d1), CHECK (d2 - d1 <= 30));
CREATE TABLE logs (id int PRIMARY KEY, num int);
CREATE TABLE seat (id int PRIMARY KEY, free bool NOT NULL);
CREATE TABLE edge (a int NOT NULL, b int NOT NULL, PRIMARY KEY (a,b), CHECK (a <> b));
CREATE TABLE cust (c int, p int); CREATE TABLE prod (p int PRIMARY KEY);

-- rows: three consecutive
SELECT DISTINCT a.num FROM logs a JOIN logs b ON b.id=a.id+1 JOIN logs c ON c.id=a.id+2 WHERE a.num=b.num AND b.num=c.num;
SELECT DISTINCT num FROM (SELECT num, lag(num) OVER (ORDER BY id) p, lead(num) OVER (ORDER BY id) n FROM logs) t WHERE num=p AND num=n;
-- rows: four vs five consecutive
SELECT DISTINCT a.num FROM logs a, logs b, logs c, logs d, logs e WHERE b.id=a.id+1 AND c.id=a.id+2 AND d.id=a.id+3 AND e.id=a.id+4 AND a.num=b.num AND b.num=c.num AND c.num=d.num AND d.num=e.num;
SELECT DISTINCT a.num FROM logs a, logs b, logs c, logs d, logs e WHERE b.id=a.id+1 AND c.id=a.id+2 AND d.id=a.id+3 AND e.id=a.id+4 AND a.num=b.num AND b.num=c.num AND c.num=d.num AND d.num<=e.num;
-- rows: division distinct
SELECT c FROM cust GROUP BY c HAVING count(DISTINCT p) = (SELECT count(*) FROM prod);
SELECT c FROM cust GROUP BY c HAVING count(p) = (SELECT count(*) FROM prod);
-- rows: top 3 salaries dense
SELECT id FROM (SELECT id, dense_rank() OVER (PARTITION BY org_id ORDER BY salary DESC) r FROM person WHERE salary IS NOT NULL) t WHERE r <= 3;
SELECT id FROM (SELECT id, rank() OVER (PARTITION BY org_id ORDER BY salary DESC) r FROM person WHERE salary IS NOT NULL) t WHERE r <= 3;
-- rows: top 10 dense
SELECT id FROM (SELECT id, dense_rank() OVER (ORDER BY num DESC) r FROM logs) t WHERE r <= 10;
SELECT id FROM (SELECT id, rank() OVER (ORDER BY num DESC) r FROM logs) t WHERE r <= 10;
-- rows: 5 reports distinct emails
SELECT boss_id FROM person GROUP BY boss_id HAVING count(*) >= 5 AND boss_id IS NOT NULL;
SELECT boss_id FROM person GROUP BY boss_id HAVING count(DISTINCT email) >= 5 AND boss_id IS NOT NULL;
-- rows: age leap
SELECT id FROM person WHERE born + interval '18 years' <= date '2022-02-28';
SELECT id FROM person WHERE born <= date '2022-02-28' - interval '18 years';
-- rows: iso week
SELECT count(*) FROM ev WHERE extract(isoyear FROM at) = 2024;
SELECT count(*) FROM ev WHERE extract(year FROM at) = 2024;
-- rows: dst
SELECT id FROM ev WHERE (at AT TIME ZONE 'Europe/Berlin')::date = '2024-07-01';
SELECT id FROM ev WHERE at >= '2024-06-30 23:00+00' AND at < '2024-07-01 23:00+00';
-- rows: dst narrow
SELECT id FROM ev WHERE (at AT TIME ZONE 'America/New_York')::date = '2024-03-10';
SELECT id FROM ev WHERE at >= '2024-03-10 05:00+00' AND at < '2024-03-11 05:00+00';
-- rows: json null vs missing
SELECT id FROM ev WHERE payload->'a'->>'b' IS NULL AND payload->'a' ? 'c';
SELECT id FROM ev WHERE payload->'a'->'b' IS NULL AND payload->'a' ? 'c';
-- rows: json number text
SELECT id FROM ev WHERE payload @> '{"items":[{"n":5}]}';
SELECT id FROM ev WHERE payload->'items'->0->>'n' = '5';
-- rows: jsonpath
SELECT id FROM org WHERE settings @? '$.limits[*] ? (@.max > 10)';
SELECT id FROM org WHERE settings @? '$.limits[*] ? (@.max >= 10)';
-- rows: json elements
SELECT e.id, sum((x->>'q')::int) FROM ev e, jsonb_array_elements(e.payload->'lines') x GROUP BY e.id;
SELECT e.id, sum(DISTINCT (x->>'q')::int) FROM ev e, jsonb_array_elements(e.payload->'lines') x GROUP BY e.id;
-- rows: array length
SELECT id FROM person WHERE cardinality(tags) < 3;
SELECT id FROM person WHERE array_length(tags,1) < 3;
-- rows: array position
SELECT id FROM person WHERE 'vip' = ANY(tags[1:4]);
SELECT id FROM person WHERE 'vip' = ANY(tags);
-- rows: regex slug
SELECT id FROM org WHERE slug LIKE 'abc-%' AND right(slug,2)::int > 41;
SELECT id FROM org WHERE slug LIKE 'abc-%' AND right(slug,2)::int > 42;
-- rows: email domain
SELECT id FROM person WHERE split_part(email,'@',2) = 'x.org';
SELECT id FROM person WHERE email LIKE '%@x.org';
-- rows: partial unique
SELECT DISTINCT org_id, lower(email) FROM person;
SELECT org_id, lower(email) FROM person;
-- same: partial unique holds
SELECT DISTINCT org_id, lower(email) FROM person WHERE deleted_at IS NULL;
SELECT org_id, lower(email) FROM person WHERE deleted_at IS NULL;
-- rows: generated product
SELECT id FROM stay WHERE total = 391 * 7;
SELECT id FROM stay WHERE total = 391 * 7 AND qty = 1;
-- rows: modulo
SELECT id FROM stay WHERE price % 97 = 13 AND price > 5000;
SELECT id FROM stay WHERE price % 97 = 13 AND price > 6000;
-- rows: overlap
SELECT a.id, b.id FROM stay a JOIN stay b ON a.room=b.room AND a.id<b.id AND a.d1 < b.d2 AND b.d1 < a.d2;
SELECT a.id, b.id FROM stay a JOIN stay b ON a.room=b.room AND a.id<b.id AND a.d1 <= b.d2 AND b.d1 < a.d2;
-- rows: stay length
SELECT id FROM stay WHERE d2 - d1 > 27 AND extract(month FROM d1) = extract(month FROM d2);
SELECT id FROM stay WHERE d2 - d1 > 28 AND extract(month FROM d1) = extract(month FROM d2);
-- rows: rounding
SELECT sum(round(price * disc / 100)) FROM stay;
SELECT round(sum(price * disc / 100)) FROM stay;
-- rows: avg of avg
SELECT avg(a) FROM (SELECT avg(price) a FROM stay GROUP BY room HAVING count(*) >= 3) t;
SELECT avg(price) FROM stay WHERE room IN (SELECT room FROM stay GROUP BY room HAVING count(*) >= 3);
-- rows: median
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price) FROM stay HAVING count(*) > 6;
SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY price) FROM stay HAVING count(*) > 6;
-- rows: triangle
SELECT count(*) FROM edge x JOIN edge y ON x.b=y.a JOIN edge z ON y.b=z.a JOIN edge w ON z.b=w.a AND w.b=x.a WHERE x.a<>z.a AND y.a<>w.a;
SELECT count(*) FROM edge x JOIN edge y ON x.b=y.a JOIN edge z ON y.b=z.a JOIN edge w ON z.b=w.a AND w.b=x.a WHERE x.a<>z.a AND y.a<>w.a AND x.a < 1000;
-- rows: recursion depth
WITH RECURSIVE t AS (SELECT id, 1 d FROM person WHERE boss_id IS NULL UNION ALL SELECT p.id, d+1 FROM person p JOIN t ON p.boss_id=t.id WHERE d < 7) SELECT id FROM t;
WITH RECURSIVE t AS (SELECT id, 1 d FROM person WHERE boss_id IS NULL UNION ALL SELECT p.id, d+1 FROM person p JOIN t ON p.boss_id=t.id WHERE d < 8) SELECT id FROM t;
-- rows: window frame 7 days
SELECT id, sum(amount) OVER (PARTITION BY person_id ORDER BY at, id ROWS 6 PRECEDING) FROM ev;
SELECT id, sum(amount) OVER (PARTITION BY person_id ORDER BY at, id ROWS 7 PRECEDING) FROM ev;
-- rows: window range
SELECT id, count(*) OVER (ORDER BY at RANGE interval '30 days' PRECEDING) FROM ev;
SELECT id, count(*) OVER (ORDER BY at RANGE interval '1 month' PRECEDING) FROM ev;
-- rows: sessions gap
SELECT count(*) FROM (SELECT at - lag(at) OVER (PARTITION BY person_id ORDER BY at) g FROM ev) t WHERE g > interval '30 minutes';
SELECT count(*) FROM (SELECT at - lag(at) OVER (PARTITION BY person_id ORDER BY at) g FROM ev) t WHERE g >= interval '30 minutes';
-- rows: distinct days
SELECT person_id FROM ev GROUP BY 1 HAVING count(DISTINCT at::date) >= 12;
SELECT person_id FROM ev GROUP BY 1 HAVING count(DISTINCT at) >= 12;
-- rows: distinct months exact
SELECT person_id FROM ev GROUP BY 1 HAVING count(DISTINCT date_trunc('month', at)) = 12;
SELECT person_id FROM ev GROUP BY 1 HAVING count(DISTINCT extract(month FROM at)) = 12;
-- rows: two counts
SELECT person_id FROM ev GROUP BY 1 HAVING count(*) FILTER (WHERE kind='buy') >= 10 AND count(*) FILTER (WHERE kind='refund') >= 4;
SELECT person_id FROM ev GROUP BY 1 HAVING count(*) FILTER (WHERE kind='buy') >= 10 AND count(*) FILTER (WHERE kind='refund') > 4;
-- rows: ratio
SELECT person_id FROM ev GROUP BY 1 HAVING count(*) >= 20 AND avg((kind='fail')::int) > 0.15;
SELECT person_id FROM ev GROUP BY 1 HAVING count(*) >= 20 AND avg((kind='fail')::int) >= 0.15;
-- rows: sum exact
SELECT person_id FROM ev GROUP BY 1 HAVING sum(amount) > 1000 AND count(*) > 3;
SELECT person_id FROM ev GROUP BY 1 HAVING sum(amount) >= 1000 AND count(*) > 3;
-- rows: avg exact
SELECT room FROM stay GROUP BY 1 HAVING avg(price) > 250 AND min(price) < 100;
SELECT room FROM stay GROUP BY 1 HAVING avg(price) >= 250 AND min(price) < 100;
-- rows: offset
SELECT id FROM logs ORDER BY id LIMIT 25 OFFSET 100;
SELECT id FROM logs WHERE num IS NOT NULL ORDER BY id LIMIT 25 OFFSET 100;
-- rows: big groups of groups
SELECT count(*) FROM (SELECT c FROM cust GROUP BY c HAVING count(*) > 4) t HAVING count(*) > 5;
SELECT count(*) FROM (SELECT c FROM cust GROUP BY c HAVING count(DISTINCT p) > 4) t HAVING count(*) > 5;
-- rows: char pad
SELECT id FROM person WHERE code = 'ab';
SELECT id FROM person WHERE code LIKE 'ab';
-- rows: nan
SELECT id FROM person WHERE score > 1e308;
SELECT id FROM person WHERE score > 1e308 AND score <> 'NaN';
-- rows: inet
SELECT id FROM person WHERE ip << '172.16.0.0/12';
SELECT id FROM person WHERE host(ip) LIKE '172.16.%';
-- rows: interval
SELECT id FROM ev WHERE extract(hour FROM dur) >= 5;
SELECT id FROM ev WHERE dur >= interval '5 hours';
-- rows: circular owner
SELECT o.id FROM org o JOIN person p ON p.id=o.owner_id;
SELECT o.id FROM org o JOIN person p ON p.id=o.owner_id AND p.org_id=o.id;
-- rows: length
SELECT id FROM person WHERE length(name) > 120;
SELECT id FROM person WHERE octet_length(name) > 120;
-- rows: trim
SELECT id FROM person WHERE trim(name) = 'x';
SELECT id FROM person WHERE regexp_replace(name, '^\s+|\s+$', '', 'g') = 'x';
-- rows: unicode upper
SELECT id FROM person WHERE name ILIKE 'a\_b%';
SELECT id FROM person WHERE name ILIKE 'a_b%';
-- rows: islands
SELECT count(*) FROM (SELECT id - row_number() OVER (ORDER BY id) g FROM seat WHERE free) t GROUP BY g HAVING count(*) >= 6;
SELECT count(*) FROM (SELECT id - row_number() OVER (ORDER BY id) g FROM seat WHERE free) t GROUP BY g HAVING count(*) > 6;
-- rows: ntile
SELECT id FROM (SELECT id, ntile(10) OVER (ORDER BY id) n FROM logs) t WHERE n = 10;
SELECT id FROM (SELECT id, percent_rank() OVER (ORDER BY id) n FROM logs) t WHERE n > 0.9;
-- rows: weekend
SELECT id FROM ev WHERE extract(dow FROM at) IN (6,7) AND extract(hour FROM at) BETWEEN 9 AND 17 AND kind = 'login';
SELECT id FROM ev WHERE extract(isodow FROM at) IN (6,7) AND extract(hour FROM at) BETWEEN 9 AND 17 AND kind = 'login';
-- rows: bits
SELECT id FROM logs WHERE num & 1024 <> 0 AND num & 3 = 2;
SELECT id FROM logs WHERE num & 1024 <> 0 AND num & 7 = 2;
-- rows: linear
SELECT id FROM stay WHERE 3*price + 7*room = 1234 AND price > room;
SELECT id FROM stay WHERE 3*price + 7*room = 1234 AND price > room + 50 ;
-- rows: rollup
SELECT room, sum(price) FROM stay GROUP BY ROLLUP(room);
SELECT room, sum(price) FROM stay GROUP BY room UNION ALL SELECT NULL, sum(price) FROM stay HAVING count(*) > 0;
-- rows: keyset
SELECT id FROM ev WHERE (at, id) > ($1::timestamptz, $2::bigint) ORDER BY at, id LIMIT 20;
SELECT id FROM ev WHERE at >= $1::timestamptz AND id > $2::bigint ORDER BY at, id LIMIT 20;
-- rows: string agg length
SELECT person_id FROM ev GROUP BY 1 HAVING string_agg(kind, ',' ORDER BY at, id) LIKE '%view,cart,buy%';
SELECT person_id FROM ev GROUP BY 1 HAVING string_agg(kind, ',' ORDER BY at, id) LIKE '%view,%cart,buy%';
-- rows: funnel
SELECT DISTINCT a.person_id FROM ev a JOIN ev b USING (person_id) JOIN ev c USING (person_id) WHERE a.kind='view' AND b.kind='cart' AND c.kind='buy' AND b.at > a.at AND c.at > b.at AND c.at < a.at + interval '1 hour';
SELECT DISTINCT a.person_id FROM ev a JOIN ev b USING (person_id) JOIN ev c USING (person_id) WHERE a.kind='view' AND b.kind='cart' AND c.kind='buy' AND b.at > a.at AND c.at > b.at AND c.at < b.at + interval '1 hour';
-- rows: full text
SELECT id FROM person WHERE to_tsvector('english', name) @@ to_tsquery('english','cat & dog');
SELECT id FROM person WHERE to_tsvector('english', name) @@ to_tsquery('english','cat <-> dog');
-- rows: stddev
SELECT room FROM stay GROUP BY 1 HAVING stddev_pop(price) > 50 AND count(*) > 4;
SELECT room FROM stay GROUP BY 1 HAVING stddev_samp(price) > 50 AND count(*) > 4;
-- rows: month end
SELECT id FROM stay WHERE d1 + interval '1 month' = d2;
SELECT id FROM stay WHERE extract(day FROM d1) = extract(day FROM d2) AND d2 > d1;

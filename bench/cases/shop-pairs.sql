CREATE TYPE tier AS ENUM ('basic', 'plus', 'pro');
CREATE DOMAIN sku AS varchar(12) CHECK (VALUE ~ '^[A-Z]{2}-\d{4}$');
CREATE TABLE shops (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name text NOT NULL UNIQUE, tier tier NOT NULL, zone text NOT NULL CHECK (zone IN ('UTC', 'Asia/Tokyo', 'America/Denver')), opens time, closes time, prefs jsonb);
CREATE TABLE buyers (shop_id int REFERENCES shops, id bigint, mail text NOT NULL, first text NOT NULL, last text, joined date NOT NULL, referrer bigint, roles text[], points int NOT NULL DEFAULT 0 CHECK (points >= 0), PRIMARY KEY (shop_id, id), FOREIGN KEY (shop_id, referrer) REFERENCES buyers, UNIQUE (shop_id, mail));
CREATE TABLE goods (code sku PRIMARY KEY, title varchar(80) NOT NULL, cents int NOT NULL CHECK (cents > 0), grams real, sizes int[] NOT NULL, attrs jsonb NOT NULL CHECK (jsonb_typeof(attrs) = 'object'), parent sku REFERENCES goods, live daterange);
CREATE TABLE sales (id bigserial PRIMARY KEY, shop_id int NOT NULL, buyer_id bigint, state text NOT NULL CHECK (state IN ('new', 'paid', 'sent', 'void')), made timestamptz NOT NULL, sent timestamptz, tip numeric(8,2), FOREIGN KEY (shop_id, buyer_id) REFERENCES buyers, CHECK ((state = 'sent') = (sent IS NOT NULL)), CHECK (sent > made));
CREATE TABLE lines (sale_id bigint REFERENCES sales ON DELETE CASCADE, n smallint CHECK (n > 0), code sku NOT NULL REFERENCES goods, qty int NOT NULL CHECK (qty > 0), off numeric(3,2) NOT NULL CHECK (off BETWEEN 0 AND 0.9), PRIMARY KEY (sale_id, n));
CREATE TABLE visits (buyer bigint NOT NULL, day date NOT NULL, secs int, url text);
CREATE TABLE ratings (code sku NOT NULL REFERENCES goods, buyer bigint NOT NULL, stars smallint NOT NULL CHECK (stars BETWEEN 1 AND 5), PRIMARY KEY (code, buyer));
CREATE VIEW paid AS SELECT * FROM sales WHERE state IN ('paid', 'sent');

-- rows: average with a floor of votes
SELECT code FROM ratings GROUP BY code HAVING count(*) >= 20 AND avg(stars) > 4.5;
SELECT code FROM ratings GROUP BY code HAVING count(*) >= 20 AND avg(stars) >= 4.5;
-- rows: rounded average
SELECT code, round(avg(stars), 1) FROM ratings GROUP BY code;
SELECT code, round(round(avg(stars), 2), 1) FROM ratings GROUP BY code;
-- rows: median by disc or cont
SELECT code, percentile_cont(0.5) WITHIN GROUP (ORDER BY stars) FROM ratings GROUP BY code;
SELECT code, percentile_disc(0.5) WITHIN GROUP (ORDER BY stars)::float8 FROM ratings GROUP BY code;
-- rows: high percentiles
SELECT percentile_disc(0.95) WITHIN GROUP (ORDER BY secs) FROM visits;
SELECT percentile_disc(0.99) WITHIN GROUP (ORDER BY secs) FROM visits;
-- rows: the 99th percentile is not the largest
SELECT percentile_disc(0.99) WITHIN GROUP (ORDER BY secs) FROM visits;
SELECT max(secs) FROM visits;
-- rows: seven days running
SELECT DISTINCT buyer FROM (SELECT buyer, day - (dense_rank() OVER (PARTITION BY buyer ORDER BY day))::int AS g, day FROM visits) t GROUP BY buyer, g HAVING count(DISTINCT day) >= 7;
SELECT DISTINCT buyer FROM (SELECT buyer, day - (row_number() OVER (PARTITION BY buyer ORDER BY day))::int AS g, day FROM visits) t GROUP BY buyer, g HAVING count(DISTINCT day) >= 7;
-- rows: week of rows or of days
SELECT day, sum(n) OVER (ORDER BY day ROWS 6 PRECEDING) FROM (SELECT day, count(*) n FROM visits GROUP BY day) t;
SELECT day, sum(n) OVER (ORDER BY day RANGE interval '6 days' PRECEDING) FROM (SELECT day, count(*) n FROM visits GROUP BY day) t;
-- rows: frame of 29 or 30
SELECT day, sum(n) OVER (ORDER BY day ROWS 29 PRECEDING) FROM (SELECT day, count(*) n FROM visits GROUP BY day) t;
SELECT day, sum(n) OVER (ORDER BY day ROWS 30 PRECEDING) FROM (SELECT day, count(*) n FROM visits GROUP BY day) t;
-- rows: fifth page
SELECT id FROM sales WHERE state = 'sent' ORDER BY id LIMIT 25 OFFSET 100;
SELECT id FROM sales WHERE state = 'sent' ORDER BY id LIMIT 24 OFFSET 100;
-- rows: limit before the filter
SELECT id FROM sales WHERE tip > 5 ORDER BY id LIMIT 100;
SELECT id FROM (SELECT * FROM sales ORDER BY id LIMIT 200) s WHERE tip > 5 ORDER BY id LIMIT 100;
-- rows: three shops of ten buyers
SELECT count(*) >= 3 FROM (SELECT shop_id FROM buyers GROUP BY shop_id HAVING count(*) >= 10) t;
SELECT count(*) > 3 FROM (SELECT shop_id FROM buyers GROUP BY shop_id HAVING count(*) >= 10) t;
-- rows: void share
SELECT shop_id FROM sales GROUP BY shop_id HAVING count(*) >= 10 AND count(*) FILTER (WHERE state = 'void') * 100 / count(*) > 30;
SELECT shop_id FROM sales GROUP BY shop_id HAVING count(*) >= 10 AND count(*) FILTER (WHERE state = 'void') * 100.0 / count(*) > 30;
-- rows: basket total on the bound
SELECT l.sale_id FROM lines l JOIN goods g USING (code) GROUP BY 1 HAVING sum(l.qty * g.cents * (1 - l.off)) > 49999;
SELECT l.sale_id FROM lines l JOIN goods g USING (code) GROUP BY 1 HAVING sum(l.qty * g.cents * (1 - l.off)) >= 50000;
-- rows: rounding each line or the sum
SELECT l.sale_id, sum(round(g.cents * (1 - l.off))) FROM lines l JOIN goods g USING (code) GROUP BY 1;
SELECT l.sale_id, round(sum(g.cents * (1 - l.off))) FROM lines l JOIN goods g USING (code) GROUP BY 1;
-- rows: product on the bound
SELECT l.n FROM lines l JOIN goods g USING (code) WHERE l.qty * g.cents > 7531 AND l.qty > 10;
SELECT l.n FROM lines l JOIN goods g USING (code) WHERE l.qty * g.cents >= 7531 AND l.qty > 10;
-- rows: sum of two columns on the bound
SELECT s.id FROM sales s JOIN buyers b ON (b.shop_id, b.id) = (s.shop_id, s.buyer_id) WHERE b.points > 200 AND s.tip > 40 AND b.points + 3 * s.tip > 1234;
SELECT s.id FROM sales s JOIN buyers b ON (b.shop_id, b.id) = (s.shop_id, s.buyer_id) WHERE b.points > 200 AND s.tip > 40 AND b.points + 3 * s.tip >= 1234;
-- rows: shipping time on the bound
SELECT id FROM sales WHERE sent - made > interval '36 hours';
SELECT id FROM sales WHERE sent - made >= interval '36 hours';
-- rows: epoch minutes
SELECT id FROM sales WHERE extract(epoch FROM sent - made) / 60 > 95;
SELECT id FROM sales WHERE extract(epoch FROM sent - made)::int / 60 > 95;
-- rows: day part of an interval
SELECT id FROM sales WHERE extract(day FROM age(sent, made)) > 10;
SELECT id FROM sales WHERE extract(day FROM sent - made) > 10;
-- rows: month or thirty days
SELECT s.id FROM sales s JOIN buyers b ON (b.shop_id, b.id) = (s.shop_id, s.buyer_id) WHERE s.made < b.joined + interval '1 month';
SELECT s.id FROM sales s JOIN buyers b ON (b.shop_id, b.id) = (s.shop_id, s.buyer_id) WHERE s.made < b.joined + interval '30 days';
-- rows: the zone of the shop
SELECT s.id, (s.made AT TIME ZONE h.zone)::date FROM sales s JOIN shops h ON h.id = s.shop_id;
SELECT s.id, s.made::date FROM sales s JOIN shops h ON h.id = s.shop_id;
-- rows: Sunday is 0 or 7
SELECT count(*) FROM visits WHERE extract(dow FROM day) BETWEEN 6 AND 7;
SELECT count(*) FROM visits WHERE extract(isodow FROM day) BETWEEN 6 AND 7;
-- rows: week 53
SELECT to_char(day, 'IYYY-IW') FROM visits;
SELECT to_char(day, 'YYYY-IW') FROM visits;
-- rows: anniversary by day of year
SELECT id FROM buyers WHERE to_char(joined, 'MM-DD') = '09-15';
SELECT id FROM buyers WHERE extract(doy FROM joined) = 258;
-- rows: open past midnight
SELECT id FROM shops WHERE time '23:30' BETWEEN opens AND closes;
SELECT id FROM shops WHERE CASE WHEN opens <= closes THEN time '23:30' BETWEEN opens AND closes ELSE time '23:30' >= opens OR time '23:30' <= closes END;
-- rows: the end of a range
SELECT code FROM goods WHERE live @> date '2026-06-30';
SELECT code FROM goods WHERE date '2026-06-30' BETWEEN lower(live) AND upper(live) OR live @> date '2026-06-30';
-- rows: an open range
SELECT code FROM goods WHERE live @> date '2026-06-30';
SELECT code FROM goods WHERE lower(live) <= date '2026-06-30' AND upper(live) > date '2026-06-30';
-- rows: overlapping or adjacent
SELECT a.code, b.code FROM goods a JOIN goods b ON a.parent = b.parent AND a.code < b.code AND a.live && b.live;
SELECT a.code, b.code FROM goods a JOIN goods b ON a.parent = b.parent AND a.code < b.code AND (a.live && b.live OR a.live -|- b.live);
-- rows: a JSON number compared as text
SELECT code FROM goods WHERE jsonb_typeof(attrs -> 'w') = 'number' AND attrs -> 'w' > '20';
SELECT code FROM goods WHERE jsonb_typeof(attrs -> 'w') = 'number' AND attrs ->> 'w' > '20';
-- rows: true or the word
SELECT id FROM shops WHERE prefs #>> '{mail,weekly,on}' = 'true';
SELECT id FROM shops WHERE prefs @> '{"mail": {"weekly": {"on": true}}}';
-- rows: any key or all
SELECT code FROM goods WHERE attrs ?| ARRAY['eu', 'uk', 'us'] AND attrs ? 'eu' AND attrs ? 'uk';
SELECT code FROM goods WHERE attrs ?& ARRAY['eu', 'uk', 'us'];
-- rows: long JSON array
SELECT code FROM goods WHERE jsonb_typeof(attrs -> 'pics') = 'array' AND jsonb_array_length(attrs -> 'pics') > 8;
SELECT code FROM goods WHERE jsonb_typeof(attrs -> 'pics') = 'array' AND jsonb_array_length(attrs -> 'pics') >= 8;
-- rows: the same element or two
SELECT code FROM goods WHERE attrs @> '{"v": [{"c": "red", "s": "xl"}]}';
SELECT code FROM goods WHERE attrs @> '{"v": [{"c": "red"}]}' AND attrs @> '{"v": [{"s": "xl"}]}';
-- rows: the order of a merge
SELECT prefs || '{"theme": "dark"}' FROM shops WHERE jsonb_typeof(prefs) = 'object';
SELECT '{"theme": "dark"}' || prefs FROM shops WHERE jsonb_typeof(prefs) = 'object';
-- rows: stripped nulls
SELECT attrs - 'old' FROM goods;
SELECT jsonb_strip_nulls(attrs - 'old') FROM goods;
-- rows: a NULL in an array
SELECT id FROM buyers WHERE NOT roles @> ARRAY['admin'];
SELECT id FROM buyers WHERE 'admin' <> ALL (roles);
-- rows: repeated elements
SELECT count(*) FROM goods WHERE 42 = ANY (sizes);
SELECT count(*) FROM goods, unnest(sizes) s WHERE s = 42;
-- rows: a slice of five or six
SELECT sizes[1:5] FROM goods;
SELECT sizes[1:6] FROM goods;
-- rows: equal as sets
SELECT code FROM goods WHERE sizes = ARRAY[36, 38, 40];
SELECT code FROM goods WHERE sizes @> ARRAY[36, 38, 40] AND sizes <@ ARRAY[36, 38, 40];
-- rows: bytes or characters
SELECT code FROM goods WHERE length(title) > 60;
SELECT code FROM goods WHERE octet_length(title) > 60;
-- rows: a second at sign
SELECT split_part(mail, '@', 2) FROM buyers WHERE mail LIKE '%@%';
SELECT substring(mail FROM position('@' IN mail) + 1) FROM buyers WHERE mail LIKE '%@%';
-- rows: a dot in a pattern
SELECT url FROM visits WHERE url LIKE 'https://shop.example.com/%';
SELECT url FROM visits WHERE url ~ '^https://shop.example.com/';
-- rows: trimmed as a set of letters
SELECT regexp_replace(url, '^https://', '') FROM visits WHERE url LIKE 'https://%';
SELECT ltrim(url, 'https://') FROM visits WHERE url LIKE 'https://%';
-- rows: the first match or all
SELECT regexp_replace(title, '\s+', '-') FROM goods;
SELECT regexp_replace(title, '\s+', '-', 'g') FROM goods;
-- rows: capitals in a double name
SELECT initcap(first) FROM buyers;
SELECT upper(left(first, 1)) || lower(substr(first, 2)) FROM buyers;
-- rows: padding cuts
SELECT lpad(id::text, 6, '0') FROM sales WHERE id > 0;
SELECT repeat('0', 6 - length(id::text)) || id FROM sales WHERE id > 0;
-- rows: a part of the code
SELECT code FROM goods WHERE code LIKE 'TV-%' AND substr(code, 4)::int > 4200;
SELECT code FROM goods WHERE code >= 'TV-4200' AND code LIKE 'TV-%';
-- rows: enum order or text order
SELECT id FROM shops WHERE tier >= 'plus' AND name > 'm';
SELECT id FROM shops WHERE tier::text > 'plus' AND name > 'm';
-- rows: real against a decimal
SELECT code FROM goods WHERE grams = 0.1;
SELECT code FROM goods WHERE grams = 0.1::real;
-- rows: depth of five or six
WITH RECURSIVE t AS (SELECT code, 1 d FROM goods WHERE parent IS NULL UNION ALL SELECT g.code, d + 1 FROM goods g JOIN t ON g.parent = t.code WHERE d < 5) SELECT code FROM t;
WITH RECURSIVE t AS (SELECT code, 1 d FROM goods WHERE parent IS NULL UNION ALL SELECT g.code, d + 1 FROM goods g JOIN t ON g.parent = t.code WHERE d < 6) SELECT code FROM t;
-- rows: half of a composite key
SELECT b.mail, r.mail FROM buyers b JOIN buyers r ON r.shop_id = b.shop_id AND r.id = b.referrer;
SELECT b.mail, r.mail FROM buyers b JOIN buyers r ON r.id = b.referrer;
-- rows: twelve distinct months
SELECT buyer FROM visits WHERE day BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY buyer HAVING count(DISTINCT date_trunc('month', day)) = 12;
SELECT buyer FROM visits WHERE day BETWEEN '2025-01-01' AND '2025-12-31' GROUP BY buyer HAVING count(DISTINCT date_trunc('month', day)) > 12;
-- rows: all five ratings
SELECT code FROM ratings GROUP BY code HAVING count(DISTINCT stars) = 5;
SELECT code FROM ratings GROUP BY code HAVING count(DISTINCT stars) = 5 AND count(*) = 5;
-- rows: deciles
SELECT id FROM (SELECT id, ntile(10) OVER (ORDER BY id) t FROM sales) x WHERE t = 1;
SELECT id FROM (SELECT id, cume_dist() OVER (ORDER BY id) c, row_number() OVER (ORDER BY id) r FROM sales) x WHERE c <= 0.1 OR r = 1;
-- rows: subtotal or a NULL group
SELECT coalesce(last, 'all'), count(*) FROM buyers GROUP BY ROLLUP (last);
SELECT CASE grouping(last) WHEN 1 THEN 'all' ELSE last END, count(*) FROM buyers GROUP BY ROLLUP (last);
-- rows: a sum on the bound with many rows
SELECT buyer FROM ratings GROUP BY buyer HAVING sum(stars) > 137;
SELECT buyer FROM ratings GROUP BY buyer HAVING sum(stars) >= 137;
-- rows: two exact counts
SELECT shop_id FROM sales GROUP BY shop_id HAVING count(*) FILTER (WHERE state = 'paid') >= 8 AND count(*) FILTER (WHERE state = 'void') > 5;
SELECT shop_id FROM sales GROUP BY shop_id HAVING count(*) FILTER (WHERE state = 'paid') >= 8 AND count(*) FILTER (WHERE state = 'void') >= 5;
-- rows: a count and a sum
SELECT buyer FROM visits GROUP BY buyer HAVING count(*) > 12 AND sum(secs) > 3600;
SELECT buyer FROM visits GROUP BY buyer HAVING count(*) > 12 AND sum(secs) >= 3600;
-- rows: buyers of three goods in each of two years
SELECT s.buyer_id FROM paid s JOIN lines l ON l.sale_id = s.id GROUP BY 1 HAVING count(DISTINCT l.code) >= 3 AND count(DISTINCT extract(year FROM s.made)) >= 2 AND count(DISTINCT s.id) > 4;
SELECT s.buyer_id FROM paid s JOIN lines l ON l.sale_id = s.id GROUP BY 1 HAVING count(DISTINCT l.code) >= 3 AND count(DISTINCT extract(year FROM s.made)) >= 2 AND count(s.id) > 4;
-- rows: the spread on the bound
SELECT buyer FROM visits GROUP BY buyer HAVING max(day) - min(day) > 90;
SELECT buyer FROM visits GROUP BY buyer HAVING max(day) - min(day) >= 90;
-- rows: growth on the bound
SELECT day FROM (SELECT day, sum(secs) s, lag(sum(secs)) OVER (ORDER BY day) p FROM visits GROUP BY day) t WHERE s > 1.37 * p AND p > 0;
SELECT day FROM (SELECT day, sum(secs) s, lag(sum(secs)) OVER (ORDER BY day) p FROM visits GROUP BY day) t WHERE s >= 1.37 * p AND p > 0;
-- rows: bits
SELECT id FROM buyers WHERE points & 48 = 48;
SELECT id FROM buyers WHERE points & 48 <> 0;
-- same: a check ties two columns
SELECT id FROM sales WHERE state = 'sent';
SELECT id FROM sales WHERE sent IS NOT NULL;
-- same: the domain fixes the case
SELECT code FROM goods;
SELECT upper(code) FROM goods;
-- same: stars are whole
SELECT buyer FROM ratings WHERE stars > 3.2;
SELECT buyer FROM ratings WHERE stars IN (4, 5);
-- same: a float sum in another order
SELECT sum(grams::float8 * 3) FROM goods;
SELECT 3 * sum(grams::float8) FROM goods;
-- same: an unordered list
SELECT code, array_agg(stars) FROM ratings GROUP BY code;
SELECT code, array_agg(stars) FROM (SELECT * FROM ratings ORDER BY buyer DESC) r GROUP BY code;

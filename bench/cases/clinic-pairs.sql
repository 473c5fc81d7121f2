CREATE TABLE wards (id int PRIMARY KEY, name varchar(30) NOT NULL, beds int NOT NULL CHECK (beds > 0));
CREATE TABLE staff (id int PRIMARY KEY, ward_id int REFERENCES wards, name varchar(40) NOT NULL, pay int, chief_id int REFERENCES staff, hired date NOT NULL);
CREATE TABLE patients (id int PRIMARY KEY, name text NOT NULL, born date, notes text, codes text[], chart jsonb);
CREATE TABLE stays (id int PRIMARY KEY, patient_id int NOT NULL REFERENCES patients, ward_id int NOT NULL REFERENCES wards, since timestamp NOT NULL, until timestamp CHECK (until > since), fee numeric(9,2), outcome text CHECK (outcome IN ('home', 'moved', 'left')));
CREATE TABLE readings (stay_id int REFERENCES stays, day date, pulse int NOT NULL, temp numeric(3,1), PRIMARY KEY (stay_id, day));
CREATE TABLE covers (giver int NOT NULL REFERENCES staff, taker int NOT NULL REFERENCES staff, day date NOT NULL, hours int NOT NULL CHECK (hours BETWEEN 1 AND 12), CHECK (giver <> taker));
CREATE TABLE tills (id int PRIMARY KEY, amount int NOT NULL, kind char(1) NOT NULL CHECK (kind IN ('c', 'd')));

-- rows: second highest pay
SELECT max(pay) FROM staff WHERE pay < (SELECT max(pay) FROM staff);
SELECT (SELECT pay FROM staff WHERE pay IS NOT NULL ORDER BY pay DESC OFFSET 1 LIMIT 1);
-- rows: seventh highest pay
SELECT (SELECT DISTINCT pay FROM staff WHERE pay IS NOT NULL ORDER BY pay DESC OFFSET 6 LIMIT 1);
SELECT (SELECT pay FROM staff WHERE pay IS NOT NULL ORDER BY pay DESC OFFSET 6 LIMIT 1);
-- rows: chiefs by name
SELECT c.name FROM staff c JOIN staff s ON s.chief_id = c.id GROUP BY c.id, c.name HAVING count(*) >= 5;
SELECT c.name FROM staff c JOIN staff s ON s.chief_id = c.id GROUP BY c.name HAVING count(*) >= 5;
-- rows: warmer than yesterday
SELECT a.day FROM readings a JOIN readings b ON b.stay_id = a.stay_id AND b.day = a.day - 1 WHERE a.temp > b.temp;
SELECT day FROM (SELECT day, temp, lag(temp) OVER (PARTITION BY stay_id ORDER BY day) p FROM readings) t WHERE temp > p;
-- rows: three days of fever
SELECT DISTINCT a.stay_id FROM readings a, readings b, readings c WHERE b.stay_id = a.stay_id AND c.stay_id = a.stay_id AND b.day = a.day + 1 AND c.day = a.day + 2 AND a.temp >= 38.5 AND b.temp >= 38.5 AND c.temp >= 38.5;
SELECT DISTINCT a.stay_id FROM readings a, readings b, readings c WHERE b.stay_id = a.stay_id AND c.stay_id = a.stay_id AND b.day = a.day + 1 AND c.day = a.day + 2 AND a.temp >= 38.5 AND b.temp > 38.5 AND c.temp >= 38.5;
-- rows: pairs in both directions
SELECT least(giver, taker), greatest(giver, taker), count(*) FROM covers GROUP BY 1, 2;
SELECT DISTINCT least(giver, taker), greatest(giver, taker), count(*) FROM covers GROUP BY giver, taker;
-- rows: mutual covers
SELECT DISTINCT a.giver FROM covers a JOIN covers b ON a.giver = b.taker AND a.taker = b.giver WHERE a.hours + b.hours > 20;
SELECT DISTINCT a.giver FROM covers a JOIN covers b ON a.giver = b.taker AND a.taker = b.giver WHERE a.hours > 10 AND b.hours >= 10;
-- rows: a triangle
SELECT count(*) FROM covers a JOIN covers b ON b.giver = a.taker JOIN covers c ON c.giver = b.taker AND c.taker = a.giver;
SELECT count(*) FROM covers a JOIN covers b ON b.giver = a.taker JOIN covers c ON c.giver = b.taker AND c.taker = a.giver AND c.day >= a.day;
-- rows: the last that fits
SELECT max(id) FROM (SELECT id, sum(amount) OVER (ORDER BY id) s FROM tills WHERE amount BETWEEN 1 AND 300) t WHERE s <= 1000;
SELECT max(id) FROM (SELECT id, sum(amount) OVER (ORDER BY id) s FROM tills WHERE amount BETWEEN 1 AND 300) t WHERE s < 1000;
-- rows: a balance on the bound
SELECT sum(CASE kind WHEN 'c' THEN amount ELSE -amount END) > 12500 FROM tills WHERE amount BETWEEN 1 AND 999;
SELECT sum(CASE kind WHEN 'c' THEN amount ELSE -amount END) >= 12500 FROM tills WHERE amount BETWEEN 1 AND 999;
-- rows: a full ward
SELECT w.id FROM wards w JOIN stays s ON s.ward_id = w.id AND s.until IS NULL WHERE w.beds >= 10 GROUP BY w.id HAVING count(*) >= 0.9 * w.beds;
SELECT w.id FROM wards w JOIN stays s ON s.ward_id = w.id AND s.until IS NULL WHERE w.beds >= 10 GROUP BY w.id HAVING count(*) > 0.9 * w.beds;
-- rows: back within thirty days
SELECT b.id FROM stays a JOIN stays b ON b.patient_id = a.patient_id AND b.since > a.until AND b.since <= a.until + interval '30 days';
SELECT b.id FROM stays a JOIN stays b ON b.patient_id = a.patient_id AND b.since > a.until AND b.since::date <= a.until::date + 30;
-- rows: touching stays
SELECT a.id, b.id FROM stays a JOIN stays b ON a.patient_id = b.patient_id AND a.id < b.id AND (a.since, a.until) OVERLAPS (b.since, b.until) WHERE a.until IS NOT NULL AND b.until IS NOT NULL;
SELECT a.id, b.id FROM stays a JOIN stays b ON a.patient_id = b.patient_id AND a.id < b.id AND a.since <= b.until AND b.since <= a.until;
-- rows: age in years
SELECT s.id FROM stays s JOIN patients p ON p.id = s.patient_id WHERE extract(year FROM age(s.since, p.born)) >= 65;
SELECT s.id FROM stays s JOIN patients p ON p.id = s.patient_id WHERE (s.since::date - p.born) / 365 >= 65;
-- rows: the rate of leaving
SELECT ward_id, round(avg((outcome = 'left')::int), 2) FROM stays GROUP BY 1 HAVING count(*) > 15;
SELECT ward_id, round(count(*) FILTER (WHERE outcome = 'left') * 1.0 / count(*), 2) FROM stays GROUP BY 1 HAVING count(*) > 15;
-- rows: a third left
SELECT ward_id FROM stays GROUP BY 1 HAVING count(*) >= 12 AND 3 * count(*) FILTER (WHERE outcome = 'left') >= count(*);
SELECT ward_id FROM stays GROUP BY 1 HAVING count(*) >= 12 AND count(*) FILTER (WHERE outcome = 'left') * 1.0 / count(*) > 0.34;
-- rows: a condition code at a word's start
SELECT id FROM patients WHERE notes LIKE 'DIAB1%' OR notes LIKE '% DIAB1%';
SELECT id FROM patients WHERE notes ~ '\mDIAB1';
-- rows: a valid address
SELECT id FROM patients WHERE notes ~ '^[a-zA-Z][a-zA-Z0-9_.-]*@clinic\.org$';
SELECT id FROM patients WHERE notes ~ '^[a-zA-Z][a-zA-Z0-9_.-]*@clinic.org$';
-- rows: words counted
SELECT id FROM patients WHERE array_length(string_to_array(notes, ' '), 1) > 4;
SELECT id FROM patients WHERE array_length(regexp_split_to_array(notes, ' +'), 1) > 4;
-- rows: in every ward
SELECT patient_id FROM stays GROUP BY 1 HAVING count(DISTINCT ward_id) = (SELECT count(*) FROM wards) AND count(*) > 3;
SELECT patient_id FROM stays GROUP BY 1 HAVING count(DISTINCT ward_id) = (SELECT count(DISTINCT name) FROM wards) AND count(*) > 3;
-- rows: the median of an even count
SELECT avg(pay) FROM (SELECT pay, row_number() OVER (ORDER BY pay) r, count(*) OVER () n FROM staff WHERE pay IS NOT NULL) t WHERE r BETWEEN n / 2.0 AND n / 2.0 + 1;
SELECT avg(pay) FROM (SELECT pay, row_number() OVER (ORDER BY pay) r, count(*) OVER () n FROM staff WHERE pay IS NOT NULL) t WHERE r BETWEEN n / 2 AND n / 2 + 1;
-- rows: above the ward's mean
SELECT id FROM staff s WHERE pay > 1.25 * (SELECT avg(pay) FROM staff x WHERE x.ward_id = s.ward_id) AND pay > 0;
SELECT id FROM staff s WHERE pay >= 1.25 * (SELECT avg(pay) FROM staff x WHERE x.ward_id = s.ward_id) AND pay > 0;
-- rows: hours in a week
SELECT taker FROM covers GROUP BY taker, date_trunc('week', day) HAVING sum(hours) > 48;
SELECT taker FROM covers GROUP BY taker, date_trunc('week', day) HAVING sum(hours) > 47;
-- rows: weeks of two years
SELECT taker FROM covers GROUP BY taker, date_trunc('week', day) HAVING sum(hours) > 48;
SELECT taker FROM covers GROUP BY taker, extract(week FROM day) HAVING sum(hours) > 48;
-- rows: the top five with ties
SELECT pay FROM staff WHERE pay > 0 ORDER BY pay DESC FETCH FIRST 5 ROWS WITH TIES;
SELECT pay FROM staff WHERE pay > 0 ORDER BY pay DESC LIMIT 5;
-- rows: most covers in either role
SELECT id FROM (SELECT giver id FROM covers UNION ALL SELECT taker FROM covers) t GROUP BY id HAVING count(*) >= 9;
SELECT id FROM (SELECT giver id, day FROM covers UNION SELECT taker, day FROM covers) t GROUP BY id HAVING count(*) >= 9;
-- rows: three levels under the head
SELECT a.id FROM staff a JOIN staff b ON a.chief_id = b.id JOIN staff c ON b.chief_id = c.id WHERE c.chief_id = 1 AND a.id <> 1;
SELECT a.id FROM staff a JOIN staff b ON a.chief_id = b.id JOIN staff c ON b.chief_id = c.id JOIN staff d ON c.chief_id = d.id WHERE (c.chief_id = 1 OR d.chief_id = 1) AND a.id <> 1;
-- rows: a spread of pulses
SELECT stay_id FROM readings GROUP BY 1 HAVING stddev_samp(pulse) > 15;
SELECT stay_id FROM readings GROUP BY 1 HAVING stddev_pop(pulse) > 15;
-- rows: a moving mean that needs a full window
SELECT day FROM (SELECT day, avg(pulse) OVER w m, count(*) OVER w n FROM readings WINDOW w AS (PARTITION BY stay_id ORDER BY day ROWS 6 PRECEDING)) t WHERE n = 7 AND m > 110;
SELECT day FROM (SELECT day, avg(pulse) OVER w m, count(*) OVER w n FROM readings WINDOW w AS (PARTITION BY stay_id ORDER BY day ROWS 6 PRECEDING)) t WHERE n = 7 AND m >= 110;
-- rows: an allergy in a list of objects
SELECT id FROM patients WHERE chart -> 'allergies' @> '[{"name": "latex"}]';
SELECT id FROM patients WHERE chart -> 'allergies' -> 0 ->> 'name' = 'latex';
-- rows: a dose in JSON
SELECT id FROM patients WHERE jsonb_typeof(chart #> '{dose,mg}') = 'number' AND (chart #>> '{dose,mg}')::numeric * 3 > 1500;
SELECT id FROM patients WHERE jsonb_typeof(chart #> '{dose,mg}') = 'number' AND (chart #>> '{dose,mg}')::numeric * 3 >= 1500;
-- rows: the last of an array
SELECT codes[cardinality(codes)] FROM patients WHERE cardinality(codes) > 3;
SELECT codes[4] FROM patients WHERE cardinality(codes) > 3;
-- rows: two shared codes
SELECT a.id, b.id FROM patients a JOIN patients b ON a.id < b.id WHERE (SELECT count(DISTINCT c) FROM unnest(a.codes) c WHERE c = ANY (b.codes)) >= 2;
SELECT a.id, b.id FROM patients a JOIN patients b ON a.id < b.id WHERE (SELECT count(*) FROM unnest(a.codes) c WHERE c = ANY (b.codes)) >= 2;
-- rows: the fee per night
SELECT id FROM stays WHERE until::date > since::date AND fee / (until::date - since::date) > 333.33;
SELECT id FROM stays WHERE until::date > since::date AND round(fee / (until::date - since::date), 2) > 333.33;
-- rows: the quarter's last day
SELECT count(*) FROM stays WHERE since >= '2026-07-01' AND since < '2026-10-01' AND fee > 500 AND outcome = 'moved';
SELECT count(*) FROM stays WHERE since BETWEEN '2026-07-01' AND '2026-09-30' AND fee > 500 AND outcome = 'moved';
-- rows: hired in a leap year's February
SELECT id FROM staff WHERE hired + interval '1 year' - interval '1 year' = hired;
SELECT id FROM staff;
-- rows: duplicates deleted by case
DELETE FROM tills a USING tills b WHERE a.amount = b.amount AND a.id > b.id;
DELETE FROM tills WHERE id NOT IN (SELECT min(id) FROM tills GROUP BY amount, kind);
-- rows: a capped raise
UPDATE staff SET pay = least(pay * 11 / 10, 90000) WHERE pay < 90000;
UPDATE staff SET pay = pay * 11 / 10 WHERE pay * 11 / 10 <= 90000;
-- rows: keep the last twenty
DELETE FROM tills WHERE id NOT IN (SELECT id FROM tills ORDER BY id DESC LIMIT 20);
DELETE FROM tills WHERE id <= (SELECT max(id) FROM tills) - 20;
-- rows: close long stays
UPDATE stays s SET outcome = 'left' WHERE outcome IS NULL AND (SELECT count(*) FROM readings r WHERE r.stay_id = s.id) > 14;
UPDATE stays s SET outcome = 'left' WHERE outcome IS NULL AND (SELECT count(temp) FROM readings r WHERE r.stay_id = s.id) > 14;
-- same: a count's bound written two ways
SELECT ward_id FROM stays GROUP BY 1 HAVING count(*) > 14 AND sum(fee) > 100;
SELECT ward_id FROM stays GROUP BY 1 HAVING count(id) >= 15 AND NOT sum(fee) <= 100;
-- same: a mean written out
SELECT stay_id FROM readings GROUP BY 1 HAVING avg(pulse) > 100;
SELECT stay_id FROM readings GROUP BY 1 HAVING sum(pulse) > 100 * count(*);
-- same: a join for a subquery
SELECT id FROM staff s WHERE pay > (SELECT avg(pay) FROM staff x WHERE x.ward_id = s.ward_id);
SELECT id FROM (SELECT id, pay, ward_id, avg(pay) OVER (PARTITION BY ward_id) m FROM staff) t WHERE pay > m AND ward_id IS NOT NULL;
-- same: four copies of one table
SELECT count(*) > 100 FROM tills a, tills b, tills c, tills d;
SELECT count(*) > 3 FROM tills;

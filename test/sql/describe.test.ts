import { expect, test } from '@jest/globals';
import { classify } from '../../src/sql/classify.js';
import { contentHash } from '../../src/sql/fingerprint.js';
import { parseOne } from '../../src/sql/parse.js';
import { predicatesOf } from '../../src/sql/predicates.js';
import { tablesOf } from '../../src/sql/tables.js';

test.each([
  ['SELECT 1 UNION SELECT 2', 'SELECT'],
  ['VALUES (1)', 'SELECT'],
  ['INSERT INTO t SELECT 1', 'INSERT'],
  ['UPDATE t SET a = 1', 'UPDATE'],
  ['WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone', 'DELETE'],
  ['SELECT * INTO copy FROM t', 'DDL'],
  ['CREATE INDEX ON t (a)', 'DDL'],
  ['TRUNCATE t', 'DDL'],
  ['MERGE INTO t USING s ON true WHEN MATCHED THEN DELETE', 'unknown'],
  ['CALL p()', 'unknown'],
  ['DO $$ BEGIN END $$', 'unknown'],
  ['EXPLAIN ANALYZE DELETE FROM t', 'unknown'],
])('%s is %s', (sql, expected) => expect(classify(parseOne(sql))).toBe(expected));

test.each([
  ['WITH c AS (SELECT * FROM a) SELECT * FROM c JOIN public.b USING (id) FOR UPDATE OF c', ['a', 'b']],
  ['WITH a AS (SELECT * FROM a) SELECT * FROM a', ['a']],
  ['DELETE FROM audit.log USING users WHERE EXISTS (SELECT FROM bans)', ['audit.log', 'bans', 'users']],
  ['ALTER TABLE a ADD FOREIGN KEY (x) REFERENCES b', ['a', 'b']],
  ['DROP TABLE a, s.b', ['a', 's.b']],
])('%s names its tables', (sql, expected) => expect(tablesOf(parseOne(sql))).toEqual(expected));

test('keys and ranges are named by table, through aliases and subqueries', () => {
  const sql = `SELECT 1 FROM (SELECT id AS n, day FROM orders) o JOIN lines l ON l.order_id = o.n
               WHERE o.day BETWEEN $1 AND $2 AND l.kind IN ('a') AND l.price > 1 AND l.note <> ''`;
  expect(predicatesOf(parseOne(sql))).toMatchObject({
    equalityKeys: ['lines.kind', 'lines.order_id', 'orders.id'],
    rangePredicates: ['lines.price', 'orders.day'],
  });
});

test('the predicate hash follows the conditions and not their spelling', () => {
  const hash = (sql) => predicatesOf(parseOne(sql)).hash;
  const original = hash('SELECT * FROM t WHERE a = 1 AND b < 2');
  expect(hash('select x.c from t x where 2 > x.b and (1 = a)')).toBe(original);
  expect(hash('SELECT * FROM t WHERE a = 1 OR b < 2')).not.toBe(original);
  expect(hash('SELECT * FROM t WHERE a = 1 AND b <= 2')).not.toBe(original);
  expect(hash('SELECT * FROM t WHERE a = 2 AND b < 2')).not.toBe(original);
});

test('the content hash ignores layout and nothing else', () => {
  const original = contentHash("SELECT a FROM t WHERE b IN (1, 2) AND c = 'x'");
  expect(contentHash('select "a" -- why\r\n from T where (b in (1,2)) and c=\'x\'')).toBe(original);
  expect(contentHash("SELECT a FROM t WHERE b IN (1, 2) AND c = 'X'")).not.toBe(original);
});

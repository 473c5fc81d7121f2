import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { numberPlaceholders } from '../../src/sql/placeholders.js';

test.each([
  ['a = ? AND b = ? LIMIT?', 'a = $1 AND b = $2 LIMIT $3', [null, null, null]],
  ['a = ?2 AND b = ?1', 'a = $2 AND b = $1', [null, null]],
  ['a = :a::int AND b=:b AND c = :a', 'a = $1::int AND b=$2 AND c = $1', ['a', 'b']],
  ['a = @a AND b<@b', 'a = $1 AND b<$2', ['a', 'b']],
  ["a = %s AND b LIKE 'x%%' AND c %% 2 = 0", "a = $1 AND b LIKE 'x%' AND c % 2 = 0", [null]],
  ['a = %(a)s', 'a = $1', ['a']],
  [
    'a = ${a.b} AND b = #{c} AND c = $(d) AND d = $e',
    'a = $1 AND b = $2 AND c = $3 AND d = $4',
    ['a.b', 'c', 'd', 'e'],
  ],
  ['a = {{id::uuid}} AND b = {{ n }}', 'a = $1::uuid AND b = $2', ['id', 'n']],
  ["a = $1 AND b = sqlc.arg('b') AND c = @c", 'a = $1 AND b = $2 AND c = $3', [null, 'b', 'c']],
  ['a IN :ids! AND b IN (<bs>) AND c IN (:cs)', 'a IN ($1) AND b IN ($2) AND c IN ($3)', ['ids', 'bs', 'cs']],
  [
    "data ? 'k' AND data ?| array['a'] AND data ? ? AND data ?? 'j'",
    "data ? 'k' AND data ?| array['a'] AND data ? $1 AND data ? 'j'",
    [null],
  ],
  ["a = ?||'x'", "a = $1||'x'", [null]],
  ['a = ANY(ARRAY[:b])', 'a = ANY(ARRAY[$1])', ['b']],
] as [string, string, (string | null)[]][])('%s', (written, numbered, paramNames) => {
  expect(numberPlaceholders(`SELECT 1 WHERE ${written}`)).toMatchObject({
    sql: `SELECT 1 WHERE ${numbered}`,
    paramNames,
  });
});

test.each([
  "SELECT a::text, b[1:n], b[:n], b[i:], f(x := 1), json_object('a':b), c %s, d<@e, f @> g, h @@q, @ i FROM t",
  'SELECT \':a ? %s @b\', "?", $x$ :a $x$, $$ ? $$ -- :a ?\n/* %s */',
  "SELECT data ? key, data @? '$.a', a LIKE '%%' FROM t WHERE id = $1",
])("PostgreSQL's own syntax is left alone: %s", (sql) => {
  expect(numberPlaceholders(sql).sql).toBe(sql);
});

test('an edit around the placeholders gets them back as written', () => {
  const styles = fc.constantFrom('?', ':N', '@N', '%s', '%(N)s', '${N}', '{{N::int}}', 'sqlc.arg(N)', ':N!');
  const terms = fc.array(fc.tuple(fc.constantFrom('a = ', 'a IN ', 'a > interval '), fc.constantFrom('x', 'y')), {
    minLength: 1,
  });
  const property = fc.property(styles, terms, (style, some) => {
    const text = `SELECT a FROM t WHERE ${some.map(([term, name]) => term + style.replace('N', name)).join(' AND ')}`;
    const { sql, restore } = numberPlaceholders(text);
    expect(restore(`${sql} LIMIT 1`)).toBe(`${text} LIMIT 1`);
  });
  fc.assert(property, { seed: 3 });
});

test.each([
  ['a value is dropped', 'SELECT :a, :b', 'SELECT $1'],
  ['a positional one is repeated', 'SELECT ?', 'SELECT $1, $1'],
  ['a list leaves its IN', 'SELECT a IN (<ids>)', 'SELECT a = ANY($1)'],
  ['an operator would be read as one', 'SELECT ?', "SELECT $1 ? 'a'"],
])('placeholders are not restored when %s', (_, text, edited) => {
  expect(numberPlaceholders(text).restore(edited)).toBeNull();
});

import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { parseOne } from '../../src/sql/parse.js';
import { SpanFinder } from '../../src/sql/spans.js';
import { as, conjuncts } from '../../src/sql/walk.js';

const TERMS = [
  "(a + b) * c > 'é'",
  'x::timestamp without time zone',
  "d < date '2020-01-01' + interval '1' year",
  'a IS NOT DISTINCT FROM t.order',
  'k NOT IN (SELECT 1 FROM u WHERE (z))',
  'CASE WHEN a THEN b /* why */ END',
  '(r).f[1] = count(*) FILTER (WHERE p) OVER ()',
  'CAST(-1 AS double precision) BETWEEN $1 AND 2',
];

test('each condition of a WHERE is found, whatever stands around it', () => {
  const gap = fc.constantFrom(' ', '\n  ', ' /* 😀 */ ', ' -- AND (\n');
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...TERMS), { minLength: 1, maxLength: 4 }), gap, (terms, space) => {
      const sql = `SELECT 'ü' AS from FROM t WHERE${space}${terms.join(`${space}AND${space}`)}${space}ORDER BY 1`;
      const select = as(parseOne(sql), 'SelectStmt')!;
      const finder = new SpanFinder(sql);
      const text = ({ start, end }: { start: number; end: number }) => sql.slice(start, end);
      expect(conjuncts(select.whereClause).map((term) => text(finder.expression(term)))).toEqual(terms);
      const { from, where, order } = finder.layout(select);
      expect([from!, where!.body, order!].map(text)).toEqual([
        'FROM t',
        terms.join(`${space}AND${space}`),
        'ORDER BY 1',
      ]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

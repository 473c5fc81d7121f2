import type { Node } from '../../sql/parse.js';
import { as, conjuncts, findAll } from '../../sql/walk.js';
import { clauseOf, editWhere } from '../query/clause-edits.js';
import { BINDS } from '../query/precedence.js';
import type { Query, Select } from '../query/query.js';
import { comparisons, isLimited, isRowByRow } from '../query/shape.js';
import { correlationOf, subjectOf } from '../query/subqueries.js';
import type { Proposal, RewriteRule } from '../query/rule.js';

/** Types that have `min` and `max`, and no collation that could differ between the two sides. */
const ORDERED = /^(int[248]|numeric|float[48]|date|timestamp(tz)?)$/;

function toExtreme(query: Query, outer: Select, term: Node): Proposal[] {
  const negated = as(term, 'BoolExpr')?.boolop === 'NOT_EXPR' ? as(term, 'BoolExpr')?.args?.[0] : undefined;
  const link = negated ?? term;
  const { subLinkType, subselect } = as(link, 'SubLink') ?? {};
  const inner = subLinkType === 'EXISTS_SUBLINK' ? query.selectOf(subselect) : undefined;
  if (!inner || !isRowByRow(query, inner) || isLimited(inner) || inner.stmt.sortClause || inner.stmt.distinctClause)
    return [];
  const { keys = [], mixed: [bound, another] = [] } = correlationOf(query, { link, outer, inner }) ?? {};
  const isInner = (node: Node): boolean => query.sourcesIn(node).some((one) => inner.scope.sources.includes(one));
  const test = comparisons(bound).find(({ left, right }) => isInner(left) && !isInner(right));
  const type = query.storedColumn(query.columnAt(test?.left));
  if (!bound || another || keys.length === 0 || !test || !/^[<>]/.test(test.operator) || test.operator === '<>')
    return [];
  if (!type || type.isArray || !ORDERED.test(type.baseType) || findAll(bound, 'SubLink').length > 0) return [];

  const column = query.text(test.left);
  const extreme = test.operator.startsWith('>') ? query.write`max(${column})` : query.write`min(${column})`;
  const edits = [
    query.replace(clauseOf(query, inner, 'select').body, extreme),
    ...editWhere(query, inner, [bound], []),
  ];
  const span = query.span(link);
  const opening = query.spans.tokensIn(span)[1]?.start ?? span.start;
  const compared = `${query.text({ ...span, start: opening }, edits)} ${test.operator} ${query.operand(test.right)}`;
  const subject = subjectOf(inner);
  return [
    {
      description: `Compare with the extreme of \`${subject}\` for each key, instead of with each of its rows`,
      params: { table: subject },
      // In a WHERE, the NULL of an empty group does for false, but not under a NOT.
      edits: [
        negated
          ? query.replaceExpression(term, query.write`(${compared}) IS NOT TRUE`, BINDS.is)
          : query.replaceExpression(term, compared, BINDS.comparison),
      ],
    },
  ];
}

/**
 * Asks about a group's largest or smallest value where each row was compared with every other of its group. The rule
 * for correlated aggregates then works that out once.
 *
 *   … WHERE NOT EXISTS (SELECT 1 FROM orders x WHERE x.user_id = o.user_id AND x.day > o.day)
 *   … WHERE ((SELECT max(x.day) FROM orders x WHERE x.user_id = o.user_id) > o.day) IS NOT TRUE
 */
export const existsToExtreme: RewriteRule = {
  id: 'exists-to-extreme',
  action: { id: 24, name: 'exists_to_extreme' },
  propose: (query) =>
    query.selects.flatMap((select) =>
      conjuncts(select.stmt.whereClause).flatMap((term) => toExtreme(query, select, term)),
    ),
};

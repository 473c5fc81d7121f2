import { conjuncts } from '../../sql/walk.js';
import { clauseOf, editWhere } from '../query/clause-edits.js';
import { DerivedTable } from '../query/derived-table.js';
import { comparesAlike } from '../query/facts.js';
import { existsText, matching, membershipsOf, type Membership } from '../query/membership.js';
import { BINDS } from '../query/precedence.js';
import type { Query } from '../query/query.js';
import { isRowByRow, isStar, targetsOf } from '../query/shape.js';
import { subjectOf } from '../query/subqueries.js';
import type { Proposal, RewriteRule } from '../query/rule.js';

function semiJoin(query: Query, membership: Membership): Proposal {
  return {
    description: 'Turn a correlated IN into EXISTS, which can run as a semi-join',
    params: { form: 'exists' },
    edits: [query.replaceExpression(membership.node, existsText(query, membership, matching(membership)), BINDS.atom)],
  };
}

function distinctJoin(query: Query, { node, link, outer, subquery, values }: Membership): Proposal[] {
  const inner = query.selectOf(subquery);
  if (!inner?.stmt.fromClause || !conjuncts(outer.stmt.whereClause).includes(node)) return [];
  const keys = targetsOf(inner).map(({ val }, i) => ({ inner: val, outer: values[i] ?? val }));
  const areAlike = keys.every(
    (key) => !isStar(key.inner) && comparesAlike(query, query.columnAt(key.inner), query.columnAt(key.outer)),
  );
  if (!areAlike || !isRowByRow(query, inner) || inner.stmt.sortClause || inner.stmt.withClause) return [];
  const subject = subjectOf(inner);
  const table = new DerivedTable(query, outer, [{ link, outer, inner }], `matching_${subject}`);
  keys.forEach((key) => table.addKey(key));
  const head = query.replace(
    clauseOf(query, inner, 'select'),
    query.write`SELECT DISTINCT ${table.columns.join(', ')}`,
  );
  const join = table.join(query.text(query.layout(inner), [head]), 'inner');
  if (!join) return [];
  const description = `Join the distinct keys of \`${subject}\` instead of testing with IN`;
  return [
    {
      description,
      params: { form: 'join', table: subject },
      edits: [...join, ...editWhere(query, outer, [node], [])],
      longShot: true,
    },
  ];
}

/**
 * A correlated IN runs once for each row, so it becomes EXISTS. An uncorrelated one becomes a join.
 *
 *   SELECT … FROM customers c WHERE c.id IN (SELECT o.customer_id FROM orders o)
 *   SELECT … FROM customers c JOIN (SELECT DISTINCT o.customer_id FROM orders o) m ON m.customer_id = c.id
 */
export const inSubqueryToJoin: RewriteRule = {
  id: 'in-subquery-to-join',
  action: { id: 5, name: 'replace_subquery_with_join' },
  propose: (query) =>
    query.selects
      .flatMap((select) => membershipsOf(query, select))
      .filter(({ negated, isFilter }) => !negated && isFilter)
      .filter(({ operator, subquery }) => operator === '=' || query.outerReferences(subquery).length > 0)
      .flatMap((one) =>
        query.outerReferences(one.subquery).length > 0 ? semiJoin(query, one) : distinctJoin(query, one),
      ),
};

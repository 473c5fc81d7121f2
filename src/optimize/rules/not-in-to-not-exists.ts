import type { Node } from '../../sql/parse.js';
import { isNotNull, premiseOf } from '../query/facts.js';
import { filtersOf } from '../query/joins.js';
import { existsText, matching, membershipsOf, type Membership } from '../query/membership.js';
import { BINDS } from '../query/precedence.js';
import type { Query, Select } from '../query/query.js';
import { groupKeys, isStar, targetsOf } from '../query/shape.js';
import { as } from '../../sql/walk.js';
import type { Premise, Proposal, RewriteRule } from '../query/rule.js';

interface Operand {
  neverNull: boolean;
  premises: Premise[];
}

function operand(query: Query, value: Node, select: Select, mayUseFilters: boolean): Operand {
  const neverNull =
    !!groupKeys(query, select) && isNotNull(query, value, mayUseFilters ? filtersOf(query, select) : []);
  const column = query.columnAt(value);
  const isByConstraint = isNotNull(query, value, []);
  const isStated = column && !column.source.nullable && neverNull === isByConstraint;
  return { neverNull, premises: isStated ? premiseOf('not_null', column.source, [column.name], neverNull) : [] };
}

/** The columns of a subquery, in each arm of a set operation. */
function listed(query: Query, subquery: Node): Operand[] {
  const { larg, rarg } = as(subquery, 'SelectStmt') ?? {};
  if (larg && rarg) return [larg, rarg].flatMap((arm) => listed(query, { SelectStmt: arm }));
  const select = query.selectOf(subquery);
  if (!select || targetsOf(select).some(({ val }) => isStar(val))) return [{ neverNull: false, premises: [] }];
  return targetsOf(select).map(({ val }) => operand(query, val, select, true));
}

function forms(query: Query, membership: Membership): Proposal[] {
  const { write } = query;
  const { node, values, outer, subquery, isFilter } = membership;
  // A filter that holds of the row says nothing of a value in an ON, which is tested before it.
  const isInWhere = filtersOf(query, outer).some((term) => Object.is(term.node, node));
  const [left, right] = [values.map((value) => operand(query, value, outer, isInWhere)), listed(query, subquery)];
  const premises = [...left, ...right].flatMap((one) => one.premises);
  const antiJoin = write`NOT ${existsText(query, membership, matching(membership))}`;
  const plain = {
    description: 'Turn NOT IN into NOT EXISTS, which can run as an anti-join',
    params: { form: 'plain' },
    edits: [query.replaceExpression(node, antiJoin, BINDS.not)],
    premises,
    longShot: membership.operator !== '=' && query.outerReferences(subquery).length === 0,
  };
  const nullable = [...left, ...right].filter(({ neverNull }) => !neverNull);
  if (nullable.length === 0) return [plain];
  const unsafe = nullable.every((one) => one.premises.length > 0) ? [plain] : [];
  const [value] = values;
  if (!isFilter || !value || values.length > 1) return unsafe;

  // NOT IN holds of no row once the list has a NULL, and of a NULL only while the list is empty.
  const terms = [antiJoin];
  if (right.some(({ neverNull }) => !neverNull))
    terms.push(write`NOT ${existsText(query, membership, ([column = '']) => [write`${column} IS NULL`])}`);
  if (!left[0]?.neverNull)
    terms.push(write`(${query.operand(value)} IS NOT NULL OR NOT ${existsText(query, membership, () => [])})`);
  const keepingNulls = {
    description: 'Turn NOT IN into NOT EXISTS, with the tests that keep its treatment of NULLs',
    params: { form: 'null-aware' },
    edits: [query.replaceExpression(node, terms.join(write`\nAND `), BINDS.and)],
    longShot: query.outerReferences(subquery).length === 0,
  };
  return [keepingNulls, ...unsafe];
}

/**
 * It also takes `>= ALL` and the like. The plain form is safe only where neither side can be NULL.
 *
 *   SELECT … WHERE c.id NOT IN (SELECT o.customer_id FROM orders o)
 *   SELECT … WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id)
 */
export const notInToNotExists: RewriteRule = {
  id: 'not-in-to-not-exists',
  action: { id: 12, name: 'not_in_to_not_exists' },
  propose: (query) =>
    query.selects
      .flatMap((select) => membershipsOf(query, select))
      .filter(({ negated }) => negated)
      .flatMap((membership) => forms(query, membership)),
};

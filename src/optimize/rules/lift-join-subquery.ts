import { as, findAll } from '../../sql/walk.js';
import { editWhere, termText } from '../query/clause-edits.js';
import { joinsOf, type Link, type Term } from '../query/joins.js';
import type { Query, Select } from '../query/query.js';
import type { Proposal, RewriteRule } from '../query/rule.js';

function lift(query: Query, select: Select, { source, kind, join, terms }: Link): Proposal[] {
  const asksAboutOwnRow = ({ node }: Term): boolean =>
    findAll(node, 'SubLink').some(({ subselect }) => query.sourcesIn(subselect).includes(source));
  const lifted = terms.filter(asksAboutOwnRow);
  const condition = as(join, 'JoinExpr')?.quals;
  if (kind !== 'inner' || !condition || lifted.length === 0 || lifted.length === terms.length) return [];
  const texts = (some: Term[]): string[] => some.map((term) => termText(query, term));
  const kept = texts(terms.filter((term) => !lifted.includes(term))).join(query.write` AND `);
  return [
    {
      description: `Test the subquery on \`${source.alias}\` after the join, where it can be worked out once`,
      params: { table: source.alias },
      edits: [query.replace(query.span(condition), kept), ...editWhere(query, select, [], texts(lifted))],
    },
  ];
}

/**
 * Moves a subquery about the joined row from an inner join's ON to the WHERE. That gains nothing by itself, but the
 * rules that turn a subquery into a join can then put theirs after it.
 *
 *   … JOIN orders o ON o.user_id = u.id AND o.day = (SELECT max(x.day) FROM orders x WHERE x.user_id = o.user_id)
 *   … JOIN orders o ON o.user_id = u.id WHERE o.day = (SELECT max(x.day) FROM orders x WHERE x.user_id = o.user_id)
 */
export const liftJoinSubquery: RewriteRule = {
  id: 'lift-join-subquery',
  action: { id: 23, name: 'lift_join_subquery' },
  propose: (query) =>
    query.selects.flatMap((select) =>
      (joinsOf(query, select)?.links ?? []).flatMap((link) => lift(query, select, link)),
    ),
};

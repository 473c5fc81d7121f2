import type { Node } from '../../sql/parse.js';
import { as, conjuncts, lastName } from '../../sql/walk.js';
import { selectText } from '../query/clause-edits.js';
import { DerivedTable } from '../query/derived-table.js';
import { keyedJoinForms } from '../query/keyed-join.js';
import { groupBySource, OnePass } from '../query/one-pass.js';
import type { Query } from '../query/query.js';
import { comparisons, isAggregate, targetsOf } from '../query/shape.js';
import { isTotal, keyedSubqueries, subjectOf, type Correlated } from '../query/subqueries.js';
import type { Proposal, RewriteRule } from './rule.js';

function isNullOverNoRows(query: Query, value: Node | undefined): boolean {
  if (value && isAggregate(query, value)) return lastName(as(value, 'FuncCall')?.funcname) !== 'count';
  const { name, lexpr, rexpr } = as(value, 'A_Expr') ?? {};
  return ['+', '-', '*', '/'].includes(lastName(name)) && [lexpr, rexpr].some((side) => isNullOverNoRows(query, side));
}

/** Whether the WHERE drops an outer row that has no group anyway, so that an inner join will do. */
function needsGroup(query: Query, { link, inner, outer }: Correlated): boolean {
  const isCompared = conjuncts(outer.stmt.whereClause).some((term) =>
    comparisons(term).some(({ left }) => left === link),
  );
  return isCompared && isNullOverNoRows(query, targetsOf(inner)[0]?.val);
}

function groupedJoin(query: Query, [first, ...others]: Correlated[]): Proposal[] {
  if (!first) return [];
  const all: [Correlated, ...Correlated[]] = [first, ...others];
  const subject = subjectOf(first.inner);
  const table = new DerivedTable(query, first.outer, all, `${subject}_totals`);
  const pass = new OnePass(query, all);
  const kind = all.some((subquery) => needsGroup(query, subquery)) ? 'inner' : 'left';
  first.keys.forEach((key) => table.addKey(key));
  const edits = all.flatMap((subquery) => pass.readFrom(table, subquery, kind === 'left'));
  const grouping = query.write`GROUP BY ${first.keys.map((key) => query.text(key.inner)).join(', ')}`;
  return keyedJoinForms({
    table,
    keys: first.keys,
    kind,
    body: (more) => selectText(query, table.columns, pass.from, [...pass.where, ...more], grouping),
    edits,
    description: `Aggregate \`${subject}\` once and join the groups, instead of once for each row`,
    params: { table: subject },
  });
}

/**
 * Works out a correlated aggregate once for every key. Subqueries over the same rows share the one join.
 *
 *   SELECT … FROM items i WHERE i.price > (SELECT avg(x.price) FROM items x WHERE x.shop = i.shop)
 *   SELECT … FROM items i JOIN (SELECT x.shop, avg(x.price) AS avg_price FROM items x GROUP BY x.shop) t
 *     ON t.shop = i.shop WHERE i.price > t.avg_price
 */
export const correlatedAggregate: RewriteRule = {
  id: 'correlated-aggregate',
  action: { id: 10, name: 'group_correlated_aggregate' },
  propose(query) {
    return query.selects.flatMap((select) => {
      const totals = keyedSubqueries(query, select).filter(
        ({ inner }) => isTotal(query, inner) && targetsOf(inner).length === 1,
      );
      return groupBySource(query, totals, ({ keys }) => keys).flatMap((group) => groupedJoin(query, group));
    });
  },
};

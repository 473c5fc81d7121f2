import type { Node } from '../../sql/parse.js';
import { quoteName } from '../../sql/quote.js';
import type { TextEdit } from '../../sql/text-edits.js';
import { as, conjuncts, lastName, literalText } from '../../sql/walk.js';
import { clauseOf, editWhere, enclosed, keepName, removal } from '../query/clause-edits.js';
import { isNotNull } from '../query/facts.js';
import { BINDS } from '../query/precedence.js';
import type { Query, Select } from '../query/query.js';
import { aggregatesOf, comparisons, isAggregate, ownNodes, targetsOf } from '../query/shape.js';
import { isTotal, scalarSubqueries, subjectOf } from '../query/subqueries.js';
import type { Proposal, RewriteRule } from '../query/rule.js';

/** Whether each test of a count asks for some row (true) or for none. */
const TESTS: Record<string, boolean> = {
  '> 0': true,
  '>= 1': true,
  '<> 0': true,
  '= 0': false,
  '< 1': false,
  '<= 0': false,
};

/** The comparison around `count`, when it only asks whether there are rows. */
function existenceTest(query: Query, count: Node): { test: Node; prefix: string; binds: number } | undefined {
  const test = query.parentOf(count);
  const comparison = comparisons(test).find(({ left }) => Object.is(left, count));
  const wantsRows = comparison && TESTS[`${comparison.operator} ${literalText(comparison.right)}`];
  if (!test || wantsRows === undefined) return undefined;
  return wantsRows
    ? { test, prefix: query.write`EXISTS`, binds: BINDS.atom }
    : { test, prefix: query.write`NOT EXISTS`, binds: BINDS.not };
}

/** The edits that make a counting SELECT give the rows that it counted. Null when `call` is no count. */
function countedRows(query: Query, select: Select, call: Node | undefined): TextEdit[] | null {
  const { funcname, args: [argument] = [], agg_filter: filter } = as(call, 'FuncCall') ?? {};
  if (lastName(funcname) !== 'count' || !isTotal(query, select)) return null;
  if (argument && !query.columnAt(argument) && !isNotNull(query, argument, [])) return null;
  const conditions = conjuncts(filter).map((term) => query.operand(term, BINDS.and));
  if (argument && !isNotNull(query, argument, [])) conditions.push(query.write`${query.text(argument)} IS NOT NULL`);
  return [query.replace(clauseOf(query, select, 'select').body, '1'), ...editWhere(query, select, [], conditions)];
}

function proposal(select: Select, edits: TextEdit[]): Proposal {
  const table = subjectOf(select);
  return {
    description: `Stop at the first row of \`${table}\` instead of counting them all`,
    params: { table },
    edits,
  };
}

function fromSubqueries(query: Query, select: Select): Proposal[] {
  return scalarSubqueries(query, select).flatMap(({ link, inner }) => {
    const found = existenceTest(query, link);
    const edits = found && countedRows(query, inner, targetsOf(inner)[0]?.val);
    if (!found || !edits) return [];
    const text = `${found.prefix} ${query.text(link, edits)}`;
    return proposal(inner, [
      query.replaceExpression(found.test, text, found.binds),
      ...keepName(query, select, found.test, found.binds === BINDS.atom ? 'exists' : quoteName('?column?')),
    ]);
  });
}

/** `SELECT count(*) > 0 FROM …` */
function fromWholeSelect(query: Query, select: Select): Proposal[] {
  const [call] = ownNodes(select.stmt.targetList, (node) => isAggregate(query, node));
  const found = call && aggregatesOf(query, select).length === 1 ? existenceTest(query, call) : undefined;
  const edits = found && countedRows(query, select, call);
  if (!found || !edits) return [];
  const layout = query.layout(select);
  const text = `${found.prefix} ${enclosed(query, query.text(layout, edits))}`;
  return [
    proposal(select, [
      query.replaceExpression(found.test, text, found.binds),
      ...keepName(query, select, found.test, found.binds === BINDS.atom ? 'exists' : quoteName('?column?')),
      removal(query, { start: clauseOf(query, select, 'from').start, end: layout.end }),
    ]),
  ];
}

/**
 * Asks whether a row exists where the rows were counted only to compare with zero.
 *
 *   SELECT … WHERE (SELECT count(*) FROM orders o WHERE o.customer_id = c.id) > 0
 *   SELECT … WHERE EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = c.id)
 */
export const countAsExistence: RewriteRule = {
  id: 'count-as-existence',
  action: { id: 11, name: 'count_to_exists' },
  propose: (query) =>
    query.selects.flatMap((select) => [...fromSubqueries(query, select), ...fromWholeSelect(query, select)]),
};

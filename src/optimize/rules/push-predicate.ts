import type { Node } from '../../sql/parse.js';
import { plainLexemes } from '../../sql/tokens.js';
import { as, conjuncts, findAll, literalText } from '../../sql/walk.js';
import { editWhere, enclosed, selectText, termText } from '../query/clause-edits.js';
import { ctesOf } from '../query/ctes.js';
import { comparesAlike, definingItem, sameColumn } from '../query/facts.js';
import { joinsOf, pairFrom, type Joins, type Link, type Term } from '../query/joins.js';
import { BINDS } from '../query/precedence.js';
import type { ColumnAt, Query, Select } from '../query/query.js';
import * as shape from '../query/shape.js';
import { readersOf } from '../query/usage.js';
import type { Proposal, RewriteRule } from '../query/rule.js';

/** A condition that the outer query applies to a column of the subquery, as it would be written inside. */
interface Pushed {
  text: string;
  how: 'own' | 'through the join' | 'as matching keys';
}

/** The inner expression behind a column, when filtering on it before the subquery's grouping or windows is the same. */
function innerValue(query: Query, inner: Select, column: ColumnAt): Node | undefined {
  const value = definingItem(query, column)?.value ?? starColumn(query, inner, column);
  if (!value || findAll(value, 'SubLink').length > 0) return undefined;
  const isAmong = (keys: Node[] | null | undefined): boolean =>
    !!keys?.some((key) => query.meaning(key) === query.meaning(value));
  const windows = findAll(shape.resultClauses(inner), 'FuncCall').flatMap(({ over }) => over ?? []);
  const onKeys = shape.distinctOn(inner).map((item) => shape.spelledOut(query, inner, item));
  if (shape.isGrouped(query, inner) && !isAmong(shape.groupKeys(query, inner))) return undefined;
  return windows.every(({ partitionClause }) => isAmong(partitionClause)) && (!onKeys.length || isAmong(onKeys))
    ? value
    : undefined;
}

/** Behind a star a column has no node of its own, so any other reference to it serves. */
function starColumn(query: Query, inner: Select, { name }: ColumnAt): Node | undefined {
  const [source, another] = inner.scope.sources;
  const isHidden = shape.targetsOf(inner).some((target) => target.name === name);
  const found = query
    .references(inner.stmt)
    .find((one) => one.source === source && one.column === name && one.usedIn === inner.scope);
  return found && !another && !isHidden ? { ColumnRef: found.ref } : undefined;
}

function rewrittenOver(query: Query, term: Node, valueOf: (column: ColumnAt) => Node | undefined): string | undefined {
  const refs = query
    .references(term)
    .map(({ ref, source, column }) => ({ ref, value: valueOf({ source, name: column }) }));
  if (refs.length === 0 || findAll(term, 'SubLink').length > 0) return undefined;
  const edits = refs.flatMap(({ ref, value }) =>
    value ? query.replace(query.span({ ColumnRef: ref }), query.operand(value, BINDS.atom)) : [],
  );
  return edits.length === refs.length ? query.operand(term, BINDS.and, edits) : undefined;
}

/** Conditions on the other side of an equality, which hold of the subquery's column too. */
function throughJoin(query: Query, filters: Term[], value: Node, other: ColumnAt): Pushed[] {
  const own = filters.filter(({ node }) => node && query.sourcesIn(node).every((source) => source === other.source));
  const isPlainTest = (node: Node): boolean => findAll(node, 'TypeCast').every(({ arg }) => !query.columnAt(arg));
  const direct = own.flatMap(
    ({ node }) =>
      (node &&
        isPlainTest(node) &&
        rewrittenOver(query, node, (one) => (sameColumn(one, other) ? value : undefined))) ||
      [],
  );
  const found = direct.map((text): Pushed => ({ text, how: 'through the join' }));
  if (own.length === direct.length || !as(other.source.node, 'RangeVar') || other.source.cte) return found;
  const from = query.text(query.spans.fromItem(other.source.node));
  const keys = selectText(
    query,
    [query.qualified(other)],
    from,
    own.map((term) => termText(query, term)),
  );
  return [
    ...found,
    { text: query.write`${query.operand(value)} IN ${enclosed(query, keys)}`, how: 'as matching keys' },
  ];
}

function pushable(query: Query, joins: Joins, { source, kind, terms }: Link, inner: Select): Pushed[] {
  const valueOf = (column: ColumnAt): Node | undefined =>
    column.source === source ? innerValue(query, inner, column) : undefined;
  const usable = kind === 'left' ? terms : joins.filters;
  return usable.flatMap((term): Pushed[] => {
    const [own, other] = pairFrom(term, source) ?? [];
    const value = own && valueOf(own);
    if (value && other) return comparesAlike(query, own, other) ? throughJoin(query, joins.filters, value, other) : [];
    const text = term.node && rewrittenOver(query, term.node, valueOf);
    return text ? [{ text, how: 'own' }] : [];
  });
}

/** A condition without its layout and qualifiers, so that one which another rule wrote is known again. */
function plain(text: string): string {
  const words = plainLexemes(text);
  return words.filter((word, i) => word !== '.' && words[i + 1] !== '.').join(' ');
}

function pushInto(query: Query, joins: Joins, link: Link): Proposal[] {
  const { source } = link;
  const inner = query.selectOf(query.definitionOf(source));
  const isOffsetFence = !inner?.stmt.limitCount && literalText(inner?.stmt.limitOffset) === '0';
  if (!inner?.stmt.fromClause || (shape.isLimited(inner) && !isOffsetFence) || shape.hasSetFunctions(query, inner))
    return [];
  if (readersOf(query, inner.stmt).length > 1 || as(source.node, 'RangeSubselect')?.lateral) return [];
  const isFenced =
    isOffsetFence || ctesOf(query).some(({ node, isMaterialized }) => node === source.cte && isMaterialized);
  const isCostly = isFenced || !shape.isRowByRow(query, inner) || !!inner.stmt.distinctClause;
  const present = conjuncts(inner.stmt.whereClause).map((term) => plain(query.operand(term, BINDS.and)));
  const found = pushable(query, joins, link, inner).filter(({ text }) => !present.includes(plain(text)));
  return [...new Set(found.map(({ how }) => how))].map((how) => ({
    description: `Filter \`${source.alias}\` before its rows are worked out${how === 'own' ? '' : `, ${how}`}`,
    params: { into: source.alias, how },
    edits: editWhere(
      query,
      inner,
      [],
      found.filter((one) => one.how === how).map(({ text }) => text),
    ),
    longShot: how === 'own' ? !isFenced : !isCostly,
  }));
}

/**
 * Repeats an outer filter inside a subquery or CTE. The planner carries only equalities across a join, and nothing
 * into a materialized CTE.
 *
 *   … FROM users u JOIN (SELECT user_id, count(*) FROM orders GROUP BY 1) o ON o.user_id = u.id WHERE u.id < 9
 *   … FROM users u JOIN (SELECT user_id, count(*) FROM orders WHERE user_id < 9 GROUP BY 1) o ON … WHERE u.id < 9
 */
export const pushPredicate: RewriteRule = {
  id: 'push-predicate',
  action: { id: 4, name: 'push_predicate' },
  propose: (query) =>
    query.selects.flatMap((select) => {
      const joins = select.scope.sources.some((source) => query.definitionOf(source)) ? joinsOf(query, select) : null;
      return joins ? joins.links.flatMap((link) => pushInto(query, joins, link)) : [];
    }),
};

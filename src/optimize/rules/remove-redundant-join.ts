import { tableByKey, type Catalog, type Table } from '../../sql/catalog.js';
import { quoteName } from '../../sql/quote.js';
import type { TextEdit } from '../../sql/text-edits.js';
import { as, lastName } from '../../sql/walk.js';
import { clauseOf, dropSources, editWhere, keepName } from '../query/clause-edits.js';
import { equatedColumns, isColumnNotNull, keysOf, matchedKey, premiseOf, storedTable } from '../query/facts.js';
import { filtersOf, joinsOf, pairFrom, type Joins, type Link, type Term } from '../query/joins.js';
import type { ColumnAt, Query, Select } from '../query/query.js';
import { ignoresDuplicates, isRowByRow, rowItems, targetsOf } from '../query/shape.js';
import { readsOf } from '../query/usage.js';
import type { Premise, Proposal, RewriteRule } from '../query/rule.js';

const MAX_KEY_HOPS = 3;

function allTerms({ links, where }: Joins): Term[] {
  return [...links.flatMap(({ terms }) => terms), ...where];
}

function proposal({ source }: Pick<Link, 'source'>, edits: TextEdit[] | null, premises: Premise[]): Proposal[] {
  const description = `Drop the join to \`${source.key ?? source.alias}\`, which nothing reads`;
  return edits ? [{ description, params: { table: source.alias }, edits, premises }] : [];
}

/** A LEFT JOIN keeps every row, so it only matters if it can repeat one. */
function unusedLeftJoin(query: Query, select: Select, joins: Joins, link: Link): Proposal[] {
  const { source, terms } = link;
  if (readsOf(query, select, source, terms, allTerms(joins))?.length !== 0) return [];
  const key = matchedKey(query, source, terms);
  const columns = key?.columns ?? equatedColumns(query, source, terms, () => true);
  const premises = ignoresDuplicates(query, select) ? [] : premiseOf('unique', source, columns, !!key);
  if (!key && premises.length === 0 && !ignoresDuplicates(query, select)) return [];
  return proposal(link, dropSources(query, select, joins, [source], []), premises);
}

/** Whether foreign keys lead from these columns to the parent's. Each key on the way must have no NULL to excuse it. */
function references(
  catalog: Catalog,
  child: Table,
  columns: string[],
  parent: Table,
  keys: string[],
  hops = 0,
): boolean {
  if (child === parent && columns.join() === keys.join()) return true;
  return child.foreignKeys.some((key) => {
    const next = tableByKey(catalog, key.parent);
    const others = child.columns.filter(({ name }) => key.columns.includes(name) && !columns.includes(name));
    const holds = key.validated && !key.deferrable && others.every(({ notNull }) => notNull);
    if (!next || !holds || hops >= MAX_KEY_HOPS || !columns.every((name) => key.columns.includes(name))) return false;
    const mapped = columns.map((name) => key.parentColumns[key.columns.indexOf(name)] ?? '');
    return references(catalog, next, mapped, parent, keys, hops + 1);
  });
}

/** Reads the parent's columns from the child: its key, or any column when it is the same row. Null when it can't. */
function substitutions(
  query: Query,
  select: Select,
  reads: ReturnType<typeof readsOf>,
  pairs: [ColumnAt, ColumnAt][],
): TextEdit[] | null {
  const [own, other] = pairs[0] ?? [];
  const isSameRow = own?.source.table === other?.source.table && pairs.every(([a, b]) => a.name === b.name);
  const from = clauseOf(query, select, 'from');
  const edits: TextEdit[] = [];
  for (const { ref, source, column, usedIn } of reads ?? []) {
    const twin =
      isSameRow && other && column !== '*' ? { ...other, name: column } : pairs.find(([a]) => a.name === column)?.[1];
    const sameType = query.storedColumn(twin)?.type === query.storedColumn({ source, name: column })?.type;
    const span = query.span({ ColumnRef: ref });
    // A condition that reads the parent would be dropped with it, so only the result's clauses are rewritten.
    const isCondition = span.start > from.start && span.start < (query.layout(select).where ?? from).end;
    if (!twin || !sameType || isCondition || usedIn !== select.scope) return null;
    const isBare = ref.fields?.length === 1 && select.scope.sources.length === 2;
    const node = query.wrapperOf(ref);
    edits.push(
      query.replace(span, isBare ? quoteName(twin.name) : query.qualified(twin)),
      ...keepName(query, select, node, quoteName(twin.name)),
    );
  }
  return reads && edits;
}

/** An inner join to a parent by a foreign key finds exactly one row, unless the key is NULL. */
function unusedParent(query: Query, select: Select, joins: Joins, link: Link): Proposal[] {
  const { source } = link;
  const terms = joins.filters.filter((term) => term.sources.includes(source));
  const pairs = terms.map((term) => pairFrom(term, source)).filter((pair) => pair !== null);
  const childSource = pairs[0]?.[1].source;
  const [parent, child] = [storedTable(source), childSource && storedTable(childSource)];
  const isOneKey = pairs.length === terms.length && pairs.every(([, other]) => other.source === childSource);
  if (
    !parent ||
    !child ||
    !childSource ||
    !isOneKey ||
    parent.rowSecurity ||
    !select.scope.sources.includes(childSource)
  )
    return [];
  const [keys, columns] = [pairs.map(([own]) => own.name), pairs.map(([, other]) => other.name)];
  const isKey = keysOf(query, source, []).some((key) => key.columns.toSorted().join() === keys.toSorted().join());
  const swaps = isKey && substitutions(query, select, readsOf(query, select, source, terms, allTerms(joins)), pairs);
  if (!swaps) return [];
  const others = joins.filters.filter((term) => !terms.includes(term));
  const checks = pairs
    .filter(([, other]) => !isColumnNotNull(query, other, others))
    .map(([, other]) => query.write`${query.qualified(other)} IS NOT NULL`);
  const edits = dropSources(query, select, joins, [source], checks);
  const guaranteed = references(query.catalog, child, columns, parent, keys);
  const premise: Premise = {
    kind: 'references',
    table: child,
    columns,
    parent: { table: parent, columns: keys },
    guaranteed,
  };
  return proposal(link, edits && [...edits, ...swaps], child === parent && guaranteed ? [] : [premise]);
}

/** EXISTS on the parent of a foreign key is the same join, written as a subquery. */
function unusedExists(query: Query, select: Select, joins: Joins, term: Term): Proposal[] {
  const { subLinkType, subselect, testexpr, operName } = as(term.node, 'SubLink') ?? {};
  const inner = query.selectOf(subselect);
  const [source, another] = inner?.scope.sources ?? [];
  const isIn = subLinkType === 'ANY_SUBLINK' && (lastName(operName) || '=') === '=';
  if (!inner || !source || another || !(isIn || subLinkType === 'EXISTS_SUBLINK') || !isRowByRow(query, inner))
    return [];
  const listed = (testexpr ? rowItems(testexpr) : []).map((value, i) => [
    query.columnAt(targetsOf(inner)[i]?.val),
    query.columnAt(value),
  ]);
  const pairs = [...listed, ...filtersOf(query, inner).map((one) => pairFrom(one, source) ?? [])];
  const childSource = pairs[0]?.[1]?.source;
  const [parent, child] = [storedTable(source), childSource && storedTable(childSource)];
  const isOneKey = pairs.every(([own, other]) => own?.source === source && other?.source === childSource);
  const [keys, columns] = [pairs.map(([own]) => own?.name ?? ''), pairs.map(([, other]) => other?.name ?? '')];
  if (!parent || !child || !isOneKey || parent.rowSecurity || !references(query.catalog, child, columns, parent, keys))
    return [];
  const checks = pairs.flatMap(([, other]) =>
    other && !isColumnNotNull(query, other, joins.filters) ? query.write`${query.qualified(other)} IS NOT NULL` : [],
  );
  const premise: Premise = {
    kind: 'references',
    table: child,
    columns,
    parent: { table: parent, columns: keys },
    guaranteed: true,
  };
  return proposal({ source }, editWhere(query, select, [term.node], checks), [premise]);
}

/**
 * Drops a join that can't change the result.
 *
 *   SELECT o.id FROM orders o JOIN customers c ON c.id = o.customer_id
 *   SELECT o.id FROM orders o
 */
export const removeRedundantJoin: RewriteRule = {
  id: 'remove-redundant-join',
  action: { id: 6, name: 'remove_redundant_join' },
  propose(query) {
    return query.selects.flatMap((select) => {
      const joins = joinsOf(query, select);
      if (!joins) return [];
      const links = joins.links.length > 1 ? joins.links.toReversed() : [];
      return [
        ...links.flatMap((link) => (link.kind === 'left' ? unusedLeftJoin : unusedParent)(query, select, joins, link)),
        ...joins.where.flatMap((term) => unusedExists(query, select, joins, term)),
      ];
    });
  },
};

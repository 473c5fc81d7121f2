import type { Node } from '../../sql/parse.js';
import { as, conjuncts, findAll, lastName } from '../../sql/walk.js';
import { comparesAlike } from './facts.js';
import { joinsOf } from './joins.js';
import type { Query, Select } from './query.js';
import * as shape from './shape.js';

/** A subquery that stands in an expression of `outer`. */
export interface Subquery {
  link: Node;
  outer: Select;
  inner: Select;
  /** For one in an ON: the end of the joins before it, where a table that takes its place has to go. */
  joinsEnd?: number;
}

/** A subquery that reads the rows around it only in its WHERE, whose terms are sorted here. */
export interface Correlated extends Subquery {
  /** Equalities between a value of its own and one from outside. */
  keys: { inner: Node; outer: Node }[];
  /** Terms that read nothing from outside. */
  local: Node[];
  mixed: Node[];
}

function subqueriesIn(query: Query, outer: Select, root: unknown): Subquery[] {
  const isScalar = (node: Node): boolean => as(node, 'SubLink')?.subLinkType === 'EXPR_SUBLINK';
  return shape.ownNodes(root, isScalar).flatMap((link) => {
    const inner = query.selectOf(as(link, 'SubLink')?.subselect);
    return inner ? [{ link, outer, inner }] : [];
  });
}

/** The subqueries that give a value to this SELECT itself, outside its FROM. */
export function scalarSubqueries(query: Query, outer: Select): Subquery[] {
  const { targetList, whereClause, havingClause, sortClause } = outer.stmt;
  return subqueriesIn(query, outer, [targetList, whereClause, havingClause, sortClause]);
}

/** Those, and the ones in an ON that ask only about the tables joined before. A join can take the place of each. */
export function joinableSubqueries(query: Query, outer: Select): Subquery[] {
  const inJoins = (joinsOf(query, outer)?.links ?? []).flatMap(({ source, join }) => {
    const { larg, quals } = as(join, 'JoinExpr') ?? {};
    const found = subqueriesIn(query, outer, quals).filter(({ link }) => !query.sourcesIn(link).includes(source));
    return larg ? found.map((subquery) => ({ ...subquery, joinsEnd: query.spans.fromItem(larg).end })) : [];
  });
  return [...inJoins, ...scalarSubqueries(query, outer)];
}

export function correlationOf(query: Query, subquery: Subquery): Correlated | null {
  const { stmt, scope } = subquery.inner;
  const outside = (root: unknown): number => query.outerReferences(root, scope.node).length;
  if (!stmt.fromClause || stmt.withClause || outside(scope.node) > outside(stmt.whereClause)) return null;
  const found: Correlated = { ...subquery, keys: [], local: [], mixed: [] };
  for (const term of conjuncts(stmt.whereClause)) {
    const key = shape.equalities(term).find(({ left, right }) => {
      const isSplit =
        !outside(left) && query.references(left).length > 0 && outside(right) === query.references(right).length;
      return (
        isSplit && !findAll(term, 'SubLink').length && comparesAlike(query, query.columnAt(left), query.columnAt(right))
      );
    });
    if (!outside(term)) found.local.push(term);
    else if (key) found.keys.push({ inner: key.left, outer: key.right });
    else found.mixed.push(term);
  }
  return found;
}

/** The scalar subqueries of a SELECT that are tied to its rows by equalities alone. */
export function keyedSubqueries(query: Query, outer: Select): Correlated[] {
  return joinableSubqueries(query, outer)
    .flatMap((subquery) => correlationOf(query, subquery) ?? [])
    .filter((subquery) => isKeyed(query, subquery));
}

export function isKeyed(query: Query, { keys, mixed, outer }: Correlated): boolean {
  const read = query.sourcesIn(keys.map((key) => key.outer));
  return mixed.length === 0 && read.some((source) => outer.scope.sources.includes(source));
}

/** Whether it always gives one row, worked out from built-in aggregates over all its rows. */
export function isTotal(query: Query, select: Select): boolean {
  const { groupClause, havingClause, distinctClause, sortClause, withClause, fromClause } = select.stmt;
  const calls = shape.aggregatesOf(query, select);
  const isPlain = !groupClause && !havingClause && !distinctClause && !sortClause && !withClause && !!fromClause;
  const reshapes = shape.isLimited(select) || shape.hasWindows(select) || shape.hasSetFunctions(query, select);
  const areKnown = calls.every(
    ({ funcname }) =>
      query.catalog.functions[lastName(funcname)]?.builtIn && !/rank|cume_dist|regr_count/.test(lastName(funcname)),
  );
  const nests = shape.ownNodes(select.stmt.targetList, (node) => 'SubLink' in node).length > 0;
  return isPlain && !reshapes && !nests && calls.length > 0 && areKnown;
}

/** A name for what a subquery reads, to build aliases from. */
export function subjectOf({ scope }: Select): string {
  const [first] = scope.sources;
  return as(first?.node, 'RangeVar')?.relname ?? first?.alias ?? 'rows';
}

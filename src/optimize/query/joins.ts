import type { Node } from '../../sql/parse.js';
import { joinColumns, type Source } from '../../sql/scope.js';
import { as, conjuncts, names } from '../../sql/walk.js';
import type { ColumnAt, Query, Select } from './query.js';
import { equalities } from './shape.js';

/** One ANDed condition of a WHERE or ON, or one column of a USING, which has no node. */
export interface Term {
  node: Node | null;
  /** The sources of this SELECT that it reads. */
  sources: Source[];
  /** The two columns, when it only equates them. */
  pair: [ColumnAt, ColumnAt] | null;
}

/** One source of a FROM list, with how it is joined to those before it. */
export interface Link {
  source: Source;
  kind: 'comma' | 'inner' | 'left';
  /** Its JoinExpr; null for the first source of a comma-separated item. */
  join: Node | null;
  terms: Term[];
}

/** A FROM list that reads from left to right, and the WHERE after it. */
export interface Joins {
  links: Link[];
  where: Term[];
  /** What holds of every row: the WHERE, and the conditions of the inner joins. */
  filters: Term[];
}

function termsOf(query: Query, select: Select, condition: Node | undefined): Term[] {
  return conjuncts(condition).map((node) => {
    const [equality] = equalities(node);
    const [left, right] = [query.columnAt(equality?.left), query.columnAt(equality?.right)];
    const sources = query.sourcesIn(node).filter((source) => select.scope.sources.includes(source));
    return { node, sources, pair: left && right ? [left, right] : null };
  });
}

function linksOf(query: Query, select: Select, item: Node): Link[] | null {
  const sourceOf = (node: Node | undefined): Source | undefined =>
    select.scope.sources.find((source) => source.node === node);
  const join = as(item, 'JoinExpr');
  const source = sourceOf(join ? join.rarg : item);
  if (!source) return null;
  if (!join) return [{ source, kind: 'comma', join: null, terms: [] }];
  const before = join.larg && linksOf(query, select, join.larg);
  const kind = { JOIN_INNER: 'inner' as const, JOIN_LEFT: 'left' as const }[String(join.jointype)];
  if (!before || !kind || join.isNatural || join.alias) return null;
  const terms = termsOf(query, select, join.quals);
  for (const name of names(join.usingClause)) {
    const other = before.find((link) => link.source.columns?.some((column) => column.name === name))?.source;
    if (!other) return null;
    const pair: Term['pair'] = [
      { source, name },
      { source: other, name },
    ];
    terms.push({ node: null, sources: [source, other], pair });
  }
  return [...before, { source, kind, join: item, terms }];
}

/** Null when the FROM list holds a right, full, natural or nested join. */
export function joinsOf(query: Query, select: Select): Joins | null {
  const items = (select.stmt.fromClause ?? []).map((item) => linksOf(query, select, item));
  if (items.includes(null)) return null;
  const links = items.flatMap((item) => item ?? []);
  const where = termsOf(query, select, select.stmt.whereClause);
  return { links, where, filters: [...links.flatMap(({ kind, terms }) => (kind === 'left' ? [] : terms)), ...where] };
}

/** The conditions that hold of every row of a SELECT, whatever its joins are like. */
export function filtersOf(query: Query, select: Select): Term[] {
  return joinsOf(query, select)?.filters ?? termsOf(query, select, select.stmt.whereClause);
}

/** Whether USING or NATURAL merges columns, so that `*` is not simply each source's columns in turn. */
export function mergesColumns(select: Select): boolean {
  return select.scope.joins.some((join) => joinColumns(join).length > 0 || join.node.alias);
}

/** The pair of a term with the column of `source` first, when the other column is not also of it. */
export function pairFrom({ pair }: Term, source: Source): [ColumnAt, ColumnAt] | null {
  if (!pair || pair[0].source === pair[1].source) return null;
  return pair[0].source === source ? pair : pair[1].source === source ? [pair[1], pair[0]] : null;
}

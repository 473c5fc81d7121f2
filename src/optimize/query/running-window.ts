import type { Node } from '../../sql/parse.js';
import type { Source } from '../../sql/scope.js';
import { as } from '../../sql/walk.js';
import { storedTable } from './facts.js';
import type { Query } from './query.js';
import { comparisons, equalities, rowItems, type Comparison } from './shape.js';
import { distanceText } from './constants.js';
import type { Correlated } from './subqueries.js';

/** A subquery over the rows of a table that come before or after the outer row of that same table. */
export interface RunningWindow {
  subquery: Correlated;
  /** The outer row's source. */
  source: Source;
  partition: Correlated['keys'];
  order: Correlated['keys'];
  descending: boolean;
  /** The frame clause; empty for the default, which runs up to the current row and its peers. */
  frame: string;
}

type Bound = Pick<RunningWindow, 'order'> & { operator: string; offset?: Node };

function twins(query: Query, own: Source, inner: Node[], outer: Node[]): Correlated['keys'] | null {
  const pairs = inner.map((node, i) => ({ inner: node, outer: outer[i] ?? node }));
  const areTwins = pairs.every((pair) => {
    const [a, b] = [query.columnAt(pair.inner), query.columnAt(pair.outer)];
    return a?.source === own && b && b.source !== own && storedTable(b.source) === own.table && a.name === b.name;
  });
  return areTwins ? pairs : null;
}

function boundOf(query: Query, own: Source, { left, operator, right }: Comparison): Bound[] {
  const { lexpr, rexpr } = as(right, 'A_Expr') ?? {};
  const offset = operator === '>=' && lexpr && rexpr && distanceText(query, right) ? rexpr : undefined;
  const order = twins(query, own, rowItems(left), rowItems(offset && lexpr ? lexpr : right));
  return order && operator !== '=' && operator !== '<>' ? [{ order, operator, ...(offset && { offset: right }) }] : [];
}

/** `x.day < o.day OR (x.day = o.day AND x.id <= o.id)`, which is a comparison of rows. */
function tieBrokenBound(query: Query, own: Source, term: Node): Bound[] {
  const { boolop, args: [strict, tied, more] = [] } = as(term, 'BoolExpr') ?? {};
  const { boolop: joiner, args: [same, rest, extra] = [] } = as(tied, 'BoolExpr') ?? {};
  if (boolop !== 'OR_EXPR' || joiner !== 'AND_EXPR' || more || extra || !strict || !rest) return [];
  const [[first], [second]] = [boundsIn(query, own, strict), boundsIn(query, own, rest)];
  const isTie = equalities(same).some(
    (one) => query.meaning([{ inner: one.left, outer: one.right }]) === query.meaning(first?.order),
  );
  if (!first || !second || !isTie || second.offset || first.operator !== second.operator[0]) return [];
  return [{ order: [...first.order, ...second.order], operator: second.operator }];
}

function boundsIn(query: Query, own: Source, term: Node): Bound[] {
  const { kind, lexpr: left, rexpr } = as(term, 'A_Expr') ?? {};
  const [low, high] = as(rexpr, 'List')?.items ?? [];
  if (kind !== 'AEXPR_BETWEEN' || !left || !low || !high)
    return [...comparisons(term).flatMap((one) => boundOf(query, own, one)), ...tieBrokenBound(query, own, term)];
  const both = [
    ...boundOf(query, own, { left, operator: '>=', right: low }),
    ...boundOf(query, own, { left, operator: '<=', right: high }),
  ];
  return both.length === 2 ? both : [];
}

export function runningWindowOf(query: Query, subquery: Correlated): RunningWindow | null {
  const { inner, outer, keys, mixed } = subquery;
  const [own, another] = inner.scope.sources;
  if (!own || another || !storedTable(own)) return null;
  const partition = twins(
    query,
    own,
    keys.map((key) => key.inner),
    keys.map((key) => key.outer),
  );
  const found = mixed.map((term) => boundsIn(query, own, term));
  const [main, back, extra] = found.flat().sort((a, b) => Number(!!a.offset) - Number(!!b.offset));
  if (!partition || !main || main.offset || extra || found.some((bounds) => bounds.length === 0)) return null;
  const [source, other] = query.sourcesIn([...partition, ...main.order].map((key) => key.outer));
  if (!source || other || !outer.scope.sources.includes(source)) return null;
  const window = { subquery, source, partition, order: main.order, descending: main.operator[0] === '>' };
  const { write } = query;
  if (!back) {
    const frame = main.operator.endsWith('=') ? '' : write`GROUPS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING`;
    return { ...window, frame };
  }
  const distance = back.offset && distanceText(query, back.offset);
  if (!distance || main.operator !== '<=' || query.meaning(main.order) !== query.meaning(back.order)) return null;
  return { ...window, frame: write`RANGE BETWEEN ${distance} PRECEDING AND CURRENT ROW` };
}

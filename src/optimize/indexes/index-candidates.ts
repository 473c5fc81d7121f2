import type { Plan, PlanNode } from '../../clone-provisioning/plan.js';
import { throughViews } from '../../sql/tables.js';
import type { Catalog, Table } from '../../sql/catalog.js';
import { quoteName } from '../../sql/quote.js';
import { conditionsOf } from '../../sql/predicates.js';
import type { Node } from '../../sql/parse.js';
import type { Source } from '../../sql/scope.js';
import { as, findAll, lastName, literalText } from '../../sql/walk.js';
import { tokensOf } from '../../sql/words.js';
import { planNodes } from '../../verify/statement/plan.js';
import type { Query } from '../query/query.js';
import { comparisons } from '../query/shape.js';

export interface IndexCandidate {
  table: Table;
  /** The SQL of each key. */
  keys: string[];
}

type Use = 'equal' | 'range' | 'join';
interface KeyUse {
  source: Source;
  table: Table;
  column: string;
  key: string;
  use: Use;
}

const MAX_KEYS = 3;
const UNORDERED_TYPES = ['bool', 'json', 'jsonb', 'tsvector', 'xml', 'geometry', 'vector'];

/** The scans that read the whole of a table, or of its partitions. */
export function fullScansOf(plan: Plan, table: Table, catalog: Catalog): PlanNode[] {
  const parts = catalog.tables.filter((one) => one === table || one.partitionOf?.parent === table.key);
  return planNodes(plan).filter((node) => node.type === 'Seq Scan' && parts.some(({ name }) => name === node.table));
}

/** A column, or one under `lower` or `upper`, as the key of an index. */
function keyOf(query: Query, node: Node | undefined): Omit<KeyUse, 'use'> | undefined {
  const call = as(node, 'FuncCall');
  const wrapper = ['lower', 'upper'].find((name) => name === lastName(call?.funcname));
  const column = query.columnAt(wrapper ? call?.args?.[0] : node);
  const [origin, other] = column?.source.columns?.find(({ name }) => name === column.name)?.origins ?? [];
  const [table] = origin && !other ? throughViews([origin.table], query.catalog) : [];
  const stored = query.storedColumn(column);
  if (!column || !table || !stored || stored.isArray || UNORDERED_TYPES.includes(stored.baseType)) return undefined;
  const name = quoteName(stored.name);
  return { source: column.source, table, column: stored.name, key: wrapper ? `${wrapper}(${name})` : name };
}

function usesIn(query: Query, term: Node, local: Source[], forPrefix: (key: string) => string): KeyUse[] {
  const { kind, name, lexpr, rexpr } = as(term, 'A_Expr') ?? {};
  const isLookup = (kind === 'AEXPR_IN' || kind === 'AEXPR_OP_ANY') && lastName(name) === '=';
  const listed = keyOf(query, lexpr);
  if (listed && (isLookup || kind === 'AEXPR_BETWEEN')) return [{ ...listed, use: isLookup ? 'equal' : 'range' }];
  if (listed && kind === 'AEXPR_LIKE' && lastName(name) === '~~' && /^[^%_]/.test(literalText(rexpr) ?? ''))
    return [{ ...listed, key: forPrefix(listed.key), use: 'range' }];
  return comparisons(term).flatMap(({ left, operator, right }): KeyUse[] => {
    const key = keyOf(query, left);
    const others = query.sourcesIn(right).filter((source) => local.includes(source));
    if (!key || !local.includes(key.source) || others.includes(key.source) || operator === '<>') return [];
    if (others.length > 0) return operator === '=' ? [{ ...key, use: 'join' }] : [];
    return [{ ...key, use: operator === '=' ? 'equal' : 'range' }];
  });
}

/** An index key without the casts, parentheses and quotes that the catalog adds. */
function bareKey(key = ''): string {
  const words = tokensOf([key]);
  return words.filter((word, at) => !['(', ')', ':'].includes(word) && words[at - 1] !== ':').join(' ');
}

function isIndexed({ table, keys }: IndexCandidate, catalog: Catalog): boolean {
  const parts = catalog.tables.filter((one) => one.partitionOf?.parent === table.key);
  const hasIt = ({ indexes }: Table): boolean =>
    indexes.some(({ expressions, predicate }) => !predicate && bareKey(expressions[0]) === bareKey(keys[0]));
  return hasIt(table) || (parts.length > 0 && parts.every(hasIt));
}

/** Indexes that could serve the query's filters, or the joins that its filters lead to. Likeliest first. */
export function indexCandidates(query: Query, forPrefix: (key: string) => string): IndexCandidate[] {
  const [filters, joins]: [IndexCandidate[], IndexCandidate[]] = [[], []];
  for (const { scope, stmt } of query.selects) {
    const uses = conditionsOf(scope).flatMap((term) => usesIn(query, term, scope.sources, forPrefix));
    const sorted = stmt.limitCount ? keyOf(query, findAll(stmt.sortClause, 'SortBy')[0]?.node) : undefined;
    for (const source of scope.sources) {
      const own = (use: Use): KeyUse[] => uses.filter((one) => one.source === source && one.use === use);
      const last = own('range')[0] ?? (sorted?.source === source ? sorted : undefined);
      const parts = [...own('equal').slice(0, MAX_KEYS - 1), ...(last ? [last] : [])];
      const table = parts[0]?.table;
      const keys = [...new Set(parts.filter((part) => part.table === table).map(({ key }) => key))];
      if (table && parts[0] !== sorted) filters.push({ table, keys });
      if (uses.some((one) => one.source !== source && one.use === 'equal'))
        joins.push(...own('join').map((one) => ({ table: one.table, keys: [one.key] })));
    }
  }
  const all = new Map([...filters, ...joins].map((one) => [`${one.table.key} ${one.keys.join()}`, one]));
  return [...all.values()].filter((one) => one.table.kind !== 'foreign' && !isIndexed(one, query.catalog));
}

import type { StatementClass } from '../../../schemas/finding.js';
import { lexemes } from '../../../sql/lex.js';
import type { Clone } from '../../engine.js';

export interface DuckStatement {
  class: StatementClass;
  /** Known for queries only, as DuckDB prints no other tree. */
  tables: string[];
  /** Set when DuckDB can't parse it either. */
  syntaxError: string | null;
}

interface Serialized {
  error: boolean;
  error_type?: string;
  error_message?: string;
}

const CLASSES: Record<string, StatementClass> = {
  insert: 'INSERT',
  update: 'UPDATE',
  delete: 'DELETE',
  create: 'DDL',
  alter: 'DDL',
  drop: 'DDL',
  comment: 'DDL',
};
const QUERY_STARTS = ['select', 'from', 'with', 'pivot', 'unpivot', 'pivot_wider', 'pivot_longer'];

/** Gathers the tables under `node`. `ctes` are the names that mean no table there. */
function gatherTables(node: unknown, ctes: string[], into: Set<string>): void {
  if (typeof node !== 'object' || node === null) return;
  const {
    type,
    schema_name: schema,
    table_name: name = '',
    cte_map,
  } = node as { type?: string; schema_name?: string; table_name?: string; cte_map?: { map: { key: string }[] } };
  if (type === 'BASE_TABLE' && (schema || !ctes.includes(name.toLowerCase())))
    into.add(schema && schema !== 'main' ? `${schema}.${name}` : name);
  const own = (cte_map?.map ?? []).map(({ key }) => key.toLowerCase());
  for (const child of Object.values(node)) gatherTables(child, [...ctes, ...own], into);
}

/** Reads a statement with DuckDB's own parser, for syntax that PostgreSQL's does not know. Nothing is run. */
export async function describeDuckStatement(clone: Clone, sql: string): Promise<DuckStatement> {
  const { rows } = await clone.query('SELECT json_serialize_sql(CAST($1 AS text))', [sql]);
  const tree = JSON.parse(rows[0]?.[0] ?? '{}') as Serialized;
  const tables = new Set<string>();
  gatherTables(tree, [], tables);
  const words = [...lexemes(sql)].flatMap(({ kind, text }) => (kind === 'word' ? text.toLowerCase() : []));
  const [first = ''] = words;
  const syntaxError = tree.error_type === 'parser' ? (tree.error_message ?? '') : null;
  const writes = words.some((word) => ['insert', 'update', 'delete', 'merge'].includes(word));
  const isQuery = !syntaxError && !writes && (!tree.error || QUERY_STARTS.includes(first));
  const byWord = Object.hasOwn(CLASSES, first) && !syntaxError ? CLASSES[first] : undefined;
  return { class: isQuery ? 'SELECT' : (byWord ?? 'unknown'), tables: [...tables].sort(), syntaxError };
}

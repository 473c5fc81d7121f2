import { plainTree } from '../../../sql/dialects/duckdb/syntax/plain-tree.js';
import type { Signature, Syntax } from '../../../sql/dialects/duckdb/syntax/tree.js';
import { quoteLiteral } from '../../../sql/quote.js';
import { SqlError, type Clone } from '../../engine.js';

interface Serialized {
  statements?: { node: Syntax }[];
}

/** The tree holds positions past 2^53, which would not survive a JS number. */
const withoutPositions = (key: string, value: unknown): unknown =>
  key.startsWith('query_location') ? undefined : value;

async function serialize(clone: Clone, queries: string[]): Promise<Serialized[]> {
  const results = await clone.batch(
    queries.map((sql) => ({ sql: 'SELECT json_serialize_sql(CAST($1 AS text), skip_null := true)', params: [sql] })),
  );
  return results.map((result) =>
    result instanceof SqlError ? {} : (JSON.parse(result.rows[0]?.[0] ?? '{}', withoutPositions) as Serialized),
  );
}

/** DuckDB's own tree of each query. Null for what it can't parse, and for a PIVOT that does not list its values. */
export async function readTrees(clone: Clone, queries: string[]): Promise<(Syntax | null)[]> {
  return (await serialize(clone, queries)).map(({ statements }) => statements?.[0]?.node ?? null);
}

export async function readSignatures(clone: Clone): Promise<Map<string, Signature[]>> {
  const { rows } = await clone.query(`
    SELECT function_name, to_json(list({ parameters: parameter_types, varargs: varargs, returns: return_type, isAggregate: function_type = 'aggregate' }))
    FROM duckdb_functions() WHERE return_type IS NOT NULL GROUP BY ALL`);
  return new Map(rows.map(([name, overloads]) => [name ?? '', JSON.parse(overloads ?? '[]') as Signature[]]));
}

/** A query as DuckDB prints it from its tree, without the syntax that PostgreSQL's parser lacks. */
export async function plainQuery(clone: Clone, sql: string): Promise<string | null> {
  const [serialized] = await serialize(clone, [sql]);
  if (!serialized?.statements) return null;
  const json = quoteLiteral(JSON.stringify(plainTree(serialized)));
  const [result] = await clone.batch([{ sql: `SELECT json_deserialize_sql(${json})` }]);
  return result instanceof SqlError ? null : (result?.rows[0]?.[0] ?? null);
}

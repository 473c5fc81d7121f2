import { SqlError, type Clone } from '../../clone-provisioning/engine.js';

export interface ColumnDigest {
  oid: number;
  column: string;
  /** Equal for columns that hold the same set of values, as text. */
  digest: string;
}

/** A digest of every column that holds a value, in the tables with one of these bare names, in any case. */
export async function digestColumns(clone: Clone, tableNames: string[]): Promise<ColumnDigest[]> {
  const { rows: tables } = await clone.query(
    `SELECT c.oid, json_agg(attname ORDER BY attnum), format('SELECT %s FROM %s',
              string_agg(format('sum(DISTINCT hashtext(%I::text))', attname), ', ' ORDER BY attnum), c.oid::regclass)
     FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
     WHERE relkind IN ('r', 'p') AND relpersistence <> 't' AND $1::jsonb ? lower(relname) GROUP BY c.oid`,
    [JSON.stringify(tableNames)],
  );
  const results = await clone.batch(tables.map(([, , sql]) => ({ sql: sql ?? '' })));
  return tables.flatMap(([oid, columns], i) => {
    const result = results[i];
    const digests = result instanceof SqlError ? [] : (result?.rows[0] ?? []);
    return (JSON.parse(columns ?? '[]') as string[]).flatMap((column, at) => {
      const digest = digests[at];
      return digest ? [{ oid: Number(oid), column, digest }] : [];
    });
  });
}

import {
  STATISTICS_VERSION,
  type ColumnStatistics,
  type Statistics,
  type TableStatistics,
} from '../../schemas/statistics.js';
import { SqlError, type Clone } from '../engine.js';

/** A table of up to this many pages is counted when the planner has no figure for it. */
const COUNTED_PAGES = 1000;
const USER_SCHEMA = (column: string): string => `${column} !~ '^pg_' AND ${column} <> 'information_schema'`;

interface Relation extends Omit<TableStatistics, 'columns'> {
  oid: string;
  parent: string | null;
  sqlName: string;
  isPartitioned: boolean;
}

/** As the planner does, the last known density is applied to the pages that the table has now. */
const RELATIONS = `
  SELECT json_build_object(
    'oid', c.oid::text, 'schema', nspname, 'name', relname, 'sqlName', format('%I.%I', nspname, relname),
    'parent', (SELECT inhparent::text FROM pg_inherits WHERE inhrelid = c.oid AND relispartition),
    'isPartitioned', relkind = 'p',
    'rows', CASE WHEN pages = 0 THEN 0
                 WHEN reltuples > 0 AND relpages > 0 THEN round(reltuples::float8 / relpages * pages)
                 WHEN pages > ${COUNTED_PAGES} THEN nullif(pg_stat_get_live_tuples(c.oid), 0) END,
    'pages', pages, 'all_visible_pages', relallvisible, 'bytes', coalesce(pg_total_relation_size(c.oid), 0))
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace,
       LATERAL (SELECT coalesce(pg_relation_size(c.oid), 0) / current_setting('block_size')::int AS pages) size
  WHERE relkind IN ('r', 'p', 'm') AND ${USER_SCHEMA('nspname')}
  ORDER BY nspname, relname`;

/** Without `withValues`, no value of a column is even selected. */
function columnsSql(withValues: boolean): string {
  const values = `, 'most_common_vals', most_common_vals::text, 'most_common_freqs', most_common_freqs,
                  'histogram_bounds', histogram_bounds::text`;
  return `
    SELECT DISTINCT ON (schemaname, tablename, attname) json_build_array(schemaname, tablename, json_strip_nulls(
      json_build_object('name', attname, 'null_frac', null_frac, 'avg_width', avg_width, 'n_distinct', n_distinct,
                        'correlation', correlation ${withValues ? values : ''})))
    FROM pg_stats WHERE ${USER_SCHEMA('schemaname')} ORDER BY schemaname, tablename, attname, inherited`;
}

async function jsonRows<T>(source: Clone, sql: string): Promise<T[]> {
  const { rows } = await source.query(sql, undefined, { maxRows: Number.MAX_SAFE_INTEGER });
  return rows.map(([json]) => JSON.parse(json ?? '') as T);
}

/** Null without the right to read it all: row security would make a large table look small. */
async function countRows(source: Clone, { sqlName }: Relation): Promise<number | null> {
  const [result] = await source.batch([{ sql: `SET LOCAL row_security = off; SELECT count(*) FROM ONLY ${sqlName}` }]);
  return !result || result instanceof SqlError ? null : Number(result.rows[0]?.[0]);
}

function totalOf(relation: Relation, all: Relation[]): Pick<Relation, 'rows' | 'bytes'> {
  if (!relation.isPartitioned) return relation;
  const parts = all.filter(({ parent }) => parent === relation.oid).map((part) => totalOf(part, all));
  return {
    rows: parts.some(({ rows }) => rows === null) ? null : parts.reduce((sum, { rows }) => sum + (rows ?? 0), 0),
    bytes: parts.reduce((sum, { bytes }) => sum + bytes, 0),
  };
}

/** Reads table sizes and planner statistics. It writes nothing, and never runs ANALYZE. */
export async function exportStatistics(source: Clone, { withValues = false } = {}): Promise<Statistics> {
  const relations = await jsonRows<Relation>(source, RELATIONS);
  for (const relation of relations) {
    if (relation.rows === null && relation.pages <= COUNTED_PAGES) relation.rows = await countRows(source, relation);
  }
  const columns = new Map<string, ColumnStatistics[]>();
  for (const [schema, table, column] of await jsonRows<[string, string, ColumnStatistics]>(
    source,
    columnsSql(withValues),
  )) {
    const key = JSON.stringify([schema, table]);
    columns.set(key, [...(columns.get(key) ?? []), column]);
  }
  const version = await source.query("SELECT current_setting('server_version_num')::int / 10000");
  return {
    schema_version: STATISTICS_VERSION,
    exported_at: new Date().toISOString(),
    postgres_version: Number(version.rows[0]?.[0]),
    has_values: withValues,
    tables: relations.map((relation) => {
      const { schema, name, pages, all_visible_pages } = relation;
      const { rows, bytes } = totalOf(relation, relations);
      return {
        schema,
        name,
        rows,
        pages,
        all_visible_pages,
        bytes,
        columns: columns.get(JSON.stringify([schema, name])) ?? [],
      };
    }),
  };
}

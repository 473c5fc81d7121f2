import { tableByKey, type Catalog, type Table } from '../../sql/catalog.js';
import type { Clone } from '../../clone-provisioning/engine.js';

/** A table that was there before the migrations. It is followed by oid, through renames and drops. */
export interface WatchedTable {
  oid: number;
  table: Table;
  /** On the clone, at the start. */
  rows: number;
  /** Its column names at the start, by column number. */
  columnNames: Record<string, string>;
}

export interface ColumnState {
  name: string;
  type: string;
  generated: boolean;
}

export interface TableState {
  /** Its name for use in SQL; null once it is dropped. */
  name: string | null;
  file: number | null;
  isEmpty: boolean;
  locks: string[];
  seqScans: number;
  /** Entries read from its indexes. */
  indexReads: number;
  inserted: number;
  updatedOrDeleted: number;
  /** Index names by the file that holds them. A reused file keeps its number under a new index. */
  indexes: Record<string, string>;
  /** By column number, which a rename keeps. */
  columns: Record<string, ColumnState>;
}

export interface Sample {
  lockTimeout: string;
  /** By oid. */
  tables: Record<string, TableState>;
}

/** The session's counts move to the shared ones between transactions, so only their sum is steady. */
function counter(name: string, oid: string): string {
  return `(pg_stat_get_${name}(${oid}) + pg_stat_get_xact_${name}(${oid}))`;
}

export function oidArray(watched: WatchedTable[]): string {
  return `'{${watched.map(({ oid }) => oid).join()}}'::oid[]`;
}

/** One query that gives a Sample as JSON. It keeps no lock on a user's table. */
export function sampleSql(watched: WatchedTable[]): string {
  return `
    WITH held AS MATERIALIZED (SELECT relation, mode FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation')
    SELECT json_build_object('lockTimeout', current_setting('lock_timeout'), 'tables', coalesce(json_object_agg(w.oid,
      json_build_object(
        'name', quote_ident(n.nspname) || '.' || quote_ident(c.relname),
        'file', c.relfilenode::int8,
        'isEmpty', coalesce(pg_relation_size(c.oid), 0) = 0,
        'locks', array(SELECT mode FROM held WHERE relation = w.oid),
        'seqScans', ${counter('numscans', 'w.oid')},
        'indexReads', coalesce(i.reads, 0),
        'inserted', ${counter('tuples_inserted', 'w.oid')},
        'updatedOrDeleted', ${counter('tuples_updated', 'w.oid')} + ${counter('tuples_deleted', 'w.oid')},
        'indexes', coalesce(i.files, '{}'),
        'columns', coalesce(a.columns, '{}'))), '{}'))::text
    FROM unnest(${oidArray(watched)}) AS w (oid)
    LEFT JOIN pg_class c ON c.oid = w.oid
    LEFT JOIN pg_namespace n ON n.oid = c.relnamespace
    LEFT JOIN LATERAL (
      SELECT json_object_agg(x.relfilenode, x.relname) FILTER (WHERE x.relfilenode <> 0) AS files,
             sum(${counter('tuples_returned', 'x.oid')}) AS reads
      FROM pg_index JOIN pg_class x ON x.oid = indexrelid WHERE indrelid = w.oid) i ON true
    LEFT JOIN LATERAL (
      SELECT json_object_agg(attnum, json_build_object(
               'name', attname, 'type', format_type(atttypid, atttypmod), 'generated', attgenerated <> '')) AS columns
      FROM pg_attribute WHERE attrelid = w.oid AND attnum > 0 AND NOT attisdropped) a ON true`;
}

export async function takeSample(clone: Clone, watched: WatchedTable[]): Promise<Sample> {
  return JSON.parse((await clone.query(sampleSql(watched))).rows[0]?.[0] ?? '') as Sample;
}

/** The catalog's stored tables and materialized views, as they are on the clone now. */
export async function watchTables(clone: Clone, catalog: Catalog): Promise<WatchedTable[]> {
  const stored = catalog.tables.filter(({ kind }) => kind !== 'view' && kind !== 'foreign');
  const { rows } = await clone.query(
    `SELECT t.key, c.oid, c.reltuples::int8, pg_relation_size(c.oid) > 0,
            (SELECT json_object_agg(attnum, attname) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0)
     FROM json_each_text($1::json) t JOIN pg_class c ON c.oid = to_regclass(t.value)`,
    [JSON.stringify(Object.fromEntries(stored.map(({ key, sqlName }) => [key, sqlName])))],
  );
  const watched: WatchedTable[] = [];
  for (const [key, oid, estimate, hasPages, columns] of rows) {
    const table = tableByKey(catalog, key ?? '');
    if (!table) continue;
    const neverAnalyzed = Number(estimate) <= 0 && hasPages === 't';
    const count = neverAnalyzed ? (await clone.query(`SELECT count(*) FROM ${table.sqlName}`)).rows[0]?.[0] : estimate;
    watched.push({
      oid: Number(oid),
      table,
      rows: Math.max(0, Number(count)),
      columnNames: JSON.parse(columns ?? '{}'),
    });
  }
  return watched;
}

import { SqlError, type Clone, type Result } from '../../clone-provisioning/engine.js';
import type { Table } from '../../sql/catalog.js';
import type { Effects } from '../run/effects.js';
import type { Observation, ObserveOptions } from '../run/observe.js';
import { ROW_CAP } from './large-results.js';
import { diffRows } from './multiset.js';

type ReadTable = NonNullable<ObserveOptions['readTable']>;

const BUCKETS = 8192;

/**
 * How to read only the parts of the watched tables in which two writes may differ, so that a large table never leaves
 * the engine. Rows fall into buckets by their hash; `run` first reads a digest of each bucket.
 */
export async function narrowTables(
  clone: Clone,
  { tables }: Effects,
  run: (readTable: ReadTable) => Promise<Observation | SqlError>,
): Promise<ReadTable> {
  const hash = (table: Table): string => clone.dialect.hashRow(table, 't');
  const bucket = (table: Table): string => `${hash(table)} & ${BUCKETS - 1}`;
  const digests = await run(
    (table) => `SELECT ${bucket(table)}, count(*), sum(${hash(table)}) FROM ${table.sqlName} AS t GROUP BY 1`,
  );
  const chosen = tables.map((_, place) => {
    const rows = (side: 'before' | 'after'): Result['rows'] =>
      (digests instanceof SqlError ? null : digests[side].written.tables[place])?.rows ?? [];
    const { onlyBefore, onlyAfter } = diffRows(rows('before'), rows('after'), []);
    // A changed row moves to another bucket, so only all of them together can show that it is merely rounding.
    let room = ROW_CAP * 10;
    const buckets = [...onlyBefore, ...onlyAfter].filter(([, count]) => (room -= Number(count)) >= 0);
    return [...new Set(buckets.map(([number]) => number))];
  });
  return (table, place) =>
    `SELECT * FROM ${table.sqlName} AS t WHERE (${bucket(table)}) IN (${chosen[place]?.join() || -1})`;
}

import type { ColumnStatistics, Statistics, TableStatistics } from '../../schemas/statistics.js';
import type { Catalog, Table } from '../../sql/catalog.js';
import { quoteLiteral } from '../../sql/quote.js';
import type { Clone } from '../engine.js';
import { statisticsOf } from './statistics-of.js';

/** The first version in which a table's owner may set its statistics. */
const RESTORES_SINCE = 18;
/** From this size on, a planner takes a usable index over a scan. */
const INDEXED_ROWS = 10_000;

function naming({ schema, name }: Table): string {
  return `'schemaname', ${quoteLiteral(schema)}::text, 'relname', ${quoteLiteral(name)}::text`;
}

/** The planner multiplies the stored density by the pages that really exist, so the rows go onto those pages. */
function relationSql(table: Table, { rows, pages, all_visible_pages }: TableStatistics): string {
  const visible = pages > 0 ? Math.min(1, all_visible_pages / pages) : 0;
  return `
    SELECT pg_restore_relation_stats(${naming(table)}, 'reltuples', ${rows}::real,
             'relpages', pages, 'relallvisible', (pages * ${visible})::int)
    FROM (SELECT (pg_relation_size(${quoteLiteral(table.sqlName)}) / current_setting('block_size')::int)::int AS pages) size
    WHERE pages > 0`;
}

/** The clone's own common values and histogram are cleared first: they describe other rows. */
function columnSql(table: Table, column: ColumnStatistics): string {
  const { name, most_common_vals: values, most_common_freqs: shares, histogram_bounds: bounds, correlation } = column;
  const settings = [
    `'null_frac', ${column.null_frac}::real, 'avg_width', ${column.avg_width}, 'n_distinct', ${column.n_distinct}::real`,
    correlation !== undefined && `'correlation', ${correlation}::real`,
    values &&
      shares &&
      `'most_common_vals', ${quoteLiteral(values)}::text, 'most_common_freqs', '{${shares.join()}}'::real[]`,
    bounds && `'histogram_bounds', ${quoteLiteral(bounds)}::text`,
  ];
  return `
    SELECT pg_clear_attribute_stats(${[table.schema, table.name, name].map(quoteLiteral).join()}, false);
    SELECT pg_restore_attribute_stats(${naming(table)}, 'attname', ${quoteLiteral(name)}::text, 'inherited', false,
             ${settings.filter(Boolean).join()})`;
}

/**
 * Makes the planner follow production's sizes until the caller's transaction, which must be open, is rolled back.
 * A table needs at least one row on the clone. `tables` are the keys of those that the statement reads.
 *
 * Before PostgreSQL 18 only a superuser can set statistics. There, when all of `tables` are large, the planner is
 * told to prefer their indexes, which is what their size would do.
 */
export async function applyStatistics(
  clone: Clone,
  catalog: Catalog,
  statistics: Statistics,
  tables: string[],
): Promise<void> {
  if (!clone.dialect.can.plannerStatistics) return;
  const known = catalog.tables
    .filter(({ key, partitionOf }) => tables.includes(key) || tables.includes(partitionOf?.parent ?? ''))
    .flatMap((table) => {
      const found = ['table', 'materialized'].includes(table.kind) ? statisticsOf(statistics, table) : undefined;
      return found && found.rows !== null ? [{ table, found }] : [];
    });
  if (known.length === 0) return;
  const { rows } = await clone.query("SELECT current_setting('server_version_num')::int / 10000");
  if (Number(rows[0]?.[0]) < RESTORES_SINCE) {
    if (known.every(({ found }) => (found.rows ?? 0) >= INDEXED_ROWS))
      await clone.query('SET LOCAL enable_seqscan = off');
    return;
  }
  const steps = known.flatMap(({ table, found }) => [
    relationSql(table, found),
    ...found.columns
      .filter(({ name }) => table.columns.some((column) => column.name === name))
      .map((column) => columnSql(table, column)),
  ]);
  // What the engine refuses is left as it was, and must not end the caller's transaction.
  await clone.batch(
    steps.flatMap((sql) => [
      { sql: 'SAVEPOINT querydoc_statistics' },
      { sql: `${sql}; RELEASE querydoc_statistics; SAVEPOINT querydoc_statistics` },
      { sql: 'ROLLBACK TO querydoc_statistics; RELEASE querydoc_statistics' },
    ]),
  );
}

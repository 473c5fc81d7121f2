import { type Catalog, type Table } from '../../../sql/catalog.js';
import { describeKind } from '../../../sql/dialects/standard/error-kinds.js';
import { throughViews } from '../../../sql/tables.js';
import { type Clone } from '../../engine.js';
import { LOAD_LIMITS, refusalOf } from './attempt.js';

/** Moves each sequence past the keys that are stored, so that the next INSERT works. */
export async function moveSequences(clone: Clone, tables: Table[]): Promise<void> {
  const moves = (await clone.dialect.sequenceMoves?.(clone, tables)) ?? [];
  if (moves.length > 0)
    await clone.batch(
      moves.map((sql) => ({ sql })),
      LOAD_LIMITS,
    );
}

/** The materialized views that read any of `tables`, each after those that it reads. */
function viewsToRefresh(catalog: Catalog, tables: Table[]): Table[] {
  return catalog.tables
    .filter(({ kind }) => kind === 'materialized')
    .map((view) => ({ view, reads: throughViews([view.key], catalog) }))
    .filter(({ reads }) => reads.some((table) => tables.includes(table)))
    .sort((a, b) => a.reads.length - b.reads.length)
    .map(({ view }) => view);
}

/** Leaves a clone as a database in use would be. Gives the materialized views that could not be refreshed. */
export async function finishRows(
  clone: Clone,
  catalog: Catalog,
  tables: Table[],
): Promise<{ table: string; reason: string }[]> {
  await moveSequences(clone, tables);
  const vacuum = async (some: Table[]): Promise<void> => {
    for (const sql of clone.dialect.vacuum(some)) await clone.query(sql, undefined, LOAD_LIMITS);
  };
  await vacuum(tables);
  const stale = [];
  for (const view of viewsToRefresh(catalog, tables)) {
    const error = await refusalOf(clone.query(`REFRESH MATERIALIZED VIEW ${view.sqlName}`, undefined, LOAD_LIMITS));
    if (error) stale.push({ table: view.key, reason: describeKind(error.kind, error.code).message });
    else await vacuum([view]);
  }
  return stale;
}

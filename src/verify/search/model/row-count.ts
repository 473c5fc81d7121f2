import type { DatasetRow } from './model.js';

/** A row may stand for a series of them. */
export function rowCount(rows: DatasetRow[]): number {
  return rows.reduce((sum, { series }) => sum + 1 + (series?.count ?? 0), 0);
}

import { quoteName } from '../../sql/quote.js';
import type { Action } from './alter-table.js';
import { alone, type Part } from './part.js';

/** Fills a new column in batches that each commit. Null when the table has no single-column key to batch by. */
export function backfill({ table, target }: Action, column: string, value: string): Part | null {
  const [key, ...more] = table.indexes.find(({ primary }) => primary)?.columns ?? [];
  if (!key || more.length > 0) return null;
  const [id, name] = [quoteName(key), quoteName(column)];
  return alone(`DO $backfill$
DECLARE
  batch record;
BEGIN
  FOR batch IN
    SELECT array_agg(${id}) AS keys
    FROM (SELECT ${id}, row_number() OVER (ORDER BY ${id}) / 10000 AS batch_number FROM ${target}) numbered
    GROUP BY batch_number
  LOOP
    UPDATE ${target} SET ${name} = ${value} WHERE ${id} = ANY (batch.keys) AND ${name} IS NULL;
    COMMIT;
  END LOOP;
END $backfill$`);
}

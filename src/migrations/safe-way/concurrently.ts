import { tokenize } from '../../sql/parse.js';
import { applyEdits } from '../../sql/text-edits.js';

const FOLLOWS = ['index', 'view', 'table', 'schema', 'database'];

/** A CREATE INDEX, REINDEX or REFRESH with CONCURRENTLY in its place. */
export function concurrently(sql: string): string {
  const { end = 0 } = tokenize(sql).find(({ text }) => FOLLOWS.includes(text.toLowerCase())) ?? {};
  return applyEdits(sql, [{ start: end, end, text: ' CONCURRENTLY' }]);
}

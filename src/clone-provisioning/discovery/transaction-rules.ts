import type { TransactionMode } from '../../schemas/config.js';
import { scanStatements } from '../../sql/split.js';
import { openingOf } from './outline.js';

const REFUSES_TRANSACTION =
  /^((create|drop) (unique )?index concurrently|reindex .*(concurrently|database|system|schema)|vacuum|(create|drop) (database|tablespace|subscription)|alter system|alter table .* detach partition .* concurrently|cluster$)/;
const OPTS_OUT =
  /^[ \t]*--.{0,40}\b((no|disable)[-_ ]?(transaction|tx)|transaction(al)?\s*[:=]\s*(false|off|none))\b/im;

function refusesTransaction(sql: string): boolean {
  if (!/concurrently|vacuum|database|tablespace|subscription|system|reindex|cluster/i.test(sql)) return false;
  return [...scanStatements(sql)].some((piece) => REFUSES_TRANSACTION.test(openingOf(piece.sql, 20)));
}

/** A file is one transaction, unless it holds a statement that can't run in one, or a comment says so. */
export function whenPossible(sql: string): TransactionMode {
  return OPTS_OUT.test(sql) || refusesTransaction(sql) ? 'statement' : 'file';
}

/** The tool sends the file as one query, which the server makes one transaction if it has several statements. */
export function asOneQuery(sql: string): TransactionMode {
  return refusesTransaction(sql) && [...scanStatements(sql)].length === 1 ? 'statement' : 'file';
}

/** The tool opens a transaction unless the file has this marker. */
export function unlessMarked(marker: RegExp): (text: string) => TransactionMode {
  return (text) => (marker.test(text) ? 'statement' : 'file');
}

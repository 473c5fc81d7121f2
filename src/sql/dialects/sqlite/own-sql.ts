import { applyEdits } from '../../text-edits.js';
import { TokenList } from './token-list.js';

/** Functions that our sessions have and SQLite lacks: a whole number for some values, and an error with a message. */
export const [HASH, RAISE] = ['querydoc_hash', 'querydoc_raise'];

const MARK = '/* also in a transaction */';

/**
 * SQLite ignores this pragma inside a transaction, and the search never leaves one. Our sessions obey it there when it
 * has this comment, until the next rollback.
 */
export function forceForeignKeys(isOn: boolean): string {
  return `PRAGMA ${MARK} foreign_keys = ${isOn ? 'ON' : 'OFF'}`;
}

const FOR_ROLLBACK = 'ABORT/*ROLLBACK*/';

/** A conflict or a RAISE that rolls back would end our own transaction too. With ABORT it fails just the same. */
export function withoutRollbacks(sql: string): string {
  if (!/(or|conflict|\(|\/)\s*rollback/i.test(sql)) return sql;
  const list = new TokenList(sql);
  const rollbacks = list.tokens.filter((_, at) => list.has(at - 1, 'or|conflict|( rollback'));
  return applyEdits(
    sql,
    rollbacks.map((token) => ({ ...token, text: FOR_ROLLBACK })),
  );
}

/** A stored definition as its author wrote it. */
export function withRollbacks(sql: string): string {
  return sql.replaceAll(FOR_ROLLBACK, 'ROLLBACK');
}

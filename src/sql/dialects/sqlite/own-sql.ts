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

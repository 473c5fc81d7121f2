import { createHash } from 'node:crypto';
import { fingerprintSync } from 'libpg-query';
import { POSITION_FIELDS, tryParse } from './parse.js';
import { plainLexemes } from './tokens.js';

export function shortHash(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

/** A tree as text, without its positions: equal for trees that differ only in layout. */
export function canonicalTree(tree: unknown): string {
  return JSON.stringify(tree ?? null, (key, value: unknown) => (POSITION_FIELDS.has(key) ? undefined : value));
}

/** Equal for statements that differ only in layout, comments, keyword case or needless quotes and parentheses. */
export function contentHash(sql: string): string {
  const unix = sql.replaceAll('\r\n', '\n');
  const tree = tryParse(unix);
  return shortHash(tree ? canonicalTree(tree) : plainLexemes(unix).join(' '));
}

/** Equal for statements that differ only in layout and in the values of their constants. It must parse. */
export function shapeHash(sql: string): string {
  return fingerprintSync(sql);
}

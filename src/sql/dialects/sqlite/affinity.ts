import type { Cell } from '../../../schemas/rows.js';

export type Affinity = 'integer' | 'text' | 'blob' | 'real' | 'numeric';

/** What SQLite makes of a declared type, by the rules of its "Datatypes" page, in their order. */
export function affinityOf(type: string): Affinity {
  if (/int/i.test(type)) return 'integer';
  if (/char|clob|text/i.test(type)) return 'text';
  if (/blob|^any$|^$/i.test(type)) return 'blob';
  return /real|floa|doub/i.test(type) ? 'real' : 'numeric';
}

/** What applications keep under these types, whatever the affinity is. */
const KEPT: [RegExp, string][] = [
  [/^bool/i, 'bool'],
  [/^(datetime|timestamp)/i, 'timestamp'],
  [/^date$/i, 'date'],
  [/^json/i, 'json'],
  [/^(uuid|guid|string|enum|time|any)?$/i, 'text'],
];
const SHORT_NAMES = { integer: 'int8', text: 'text', blob: 'bytea', real: 'float8', numeric: 'numeric' };

/** PostgreSQL's short name for a declared type, by which the rest of querydoc knows it. */
export function shortTypeName(type: string): string {
  return KEPT.find(([pattern]) => pattern.test(type))?.[1] ?? SHORT_NAMES[affinityOf(type)];
}

const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?$/;

const TRUTHS: Record<string, string> = { true: '1', t: '1', false: '0', f: '0' };

/**
 * The number that a driver binds for a parameter, or null when it binds a text. SQLite tells the two apart. With no
 * known type, the look of the value decides.
 */
export function boundNumber(value: Cell, type: string): string | null {
  if (value === null || !['int8', 'float8', 'numeric', 'bool', 'unknown'].includes(type)) return null;
  if (type === 'bool' && Object.hasOwn(TRUTHS, value)) return TRUTHS[value] ?? null;
  return PLAIN_NUMBER.test(value) ? value : null;
}

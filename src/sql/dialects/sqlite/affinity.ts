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
  [/^bool/i, 'int8'],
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

/** A driver binds a number or a text, and SQLite tells them apart. With no known type, the look of the value decides. */
export function bindsAsNumber(value: Cell, type: string): boolean {
  return value !== null && PLAIN_NUMBER.test(value) && ['int8', 'float8', 'numeric', 'unknown'].includes(type);
}

import { plainLexemes } from '../../sql/tokens.js';

export type StatementKind =
  | 'begin'
  | 'commit'
  | 'rollback'
  | 'savepoint'
  | 'release'
  | 'rollback to'
  | 'setting'
  | 'read'
  | 'write'
  | 'schema'
  /** It reads the catalog or no table, or shows, locks or cleans up something of the session. */
  | 'housekeeping';

export interface StatementFacts {
  kind: StatementKind;
  /** It is about a table in which a migration tool or a framework keeps its own notes. */
  isBookkeeping: boolean;
  /** The savepoint that it names, or the isolation level that it asks for. */
  name?: string;
}

const KINDS: [StatementKind, string[]][] = [
  ['begin', ['begin', 'start']],
  ['commit', ['commit', 'end']],
  ['rollback', ['rollback', 'abort']],
  ['savepoint', ['savepoint']],
  ['release', ['release']],
  ['setting', ['set', 'reset']],
  ['read', ['select', 'with', 'values', 'table', '(']],
  ['write', ['insert', 'update', 'delete', 'merge', 'copy', 'call', 'truncate', 'lock', 'refresh']],
  [
    'housekeeping',
    ['', 'show', 'explain', 'fetch', 'move', 'close', 'deallocate', 'discard', 'listen', 'unlisten', 'notify'],
  ],
];
const KIND_OF = new Map(KINDS.flatMap(([kind, words]) => words.map((word) => [word, kind] as const)));
const BEFORE_TABLE = ['from', 'into', 'update', 'table', 'exists', 'on', 'lock'];
const CATALOG = /^(pg_\w+|information_schema)$/;
const BOOKKEEPING =
  /^(_*(\w+_)?migrations?(_lock|_history)?|sequelize_?(meta|data)|alembic_version|flyway_schema_history|databasechangelog(lock)?|goose_db_version|schema_versions?|ar_internal_metadata|typeorm_metadata|django_content_type|auth_permission)$/;
/** Functions that a bare SELECT may call and leave the schema and its rows as they were. */
const HARMLESS =
  /^(pg_\w+|current_\w+|version|now|hashtext|lastval|currval|to_regclass|to_regtype|cast|exists|select|as)$/;

/** What a statement is, by its words alone. */
export function factsOf(sql: string): StatementFacts {
  const words = plainLexemes(sql).map((word) => (word[0] === '"' ? word.slice(1, -1).toLowerCase() : word));
  const tables = words.flatMap((word, at) =>
    BEFORE_TABLE.includes(word) ? words.slice(at + 1, at + (words[at + 2] === '.' ? 4 : 2)) : [],
  );
  const isBookkeeping = tables.some((table) => BOOKKEEPING.test(table));
  const kind = KIND_OF.get(words[0] ?? '') ?? 'schema';
  if (kind === 'rollback' && words.includes('to')) return { kind: 'rollback to', isBookkeeping, name: words.at(-1) };
  if (kind === 'savepoint' || kind === 'release') return { kind, isBookkeeping, name: words.at(-1) };
  if (kind === 'begin' || kind === 'setting')
    return { kind, isBookkeeping, name: /isolation level (serializable|\w+ \w+)/.exec(words.join(' '))?.[1] };
  if (kind !== 'read') return { kind, isBookkeeping };

  const changesRows = (word: string, at: number): boolean =>
    ['insert', 'update', 'delete', 'merge'].includes(word) && ['(', ')'].includes(words[at - 1] ?? '');
  if (words.some(changesRows) || words.includes('setval')) return { kind: 'write', isBookkeeping };
  if (tables.some((table) => CATALOG.test(table))) return { kind: 'housekeeping', isBookkeeping };
  if (words.some((word, at) => word === 'from' && !HARMLESS.test(words[at + 1] ?? ''))) return { kind, isBookkeeping };
  const calls = words.filter((word, at) => words[at + 1] === '(' && /^\w+$/.test(word));
  if (calls.includes('set_config')) return { kind: 'setting', isBookkeeping };
  return { kind: calls.every((name) => HARMLESS.test(name)) ? 'housekeeping' : 'write', isBookkeeping };
}

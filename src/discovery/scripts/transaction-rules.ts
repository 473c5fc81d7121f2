import type { TransactionMode } from '../../schemas/config.js';
import { holdsPhrase, opensWith } from '../../sql/phrases.js';
import { scanStatements } from '../../sql/split.js';
import { openingOf } from '../../sql/words.js';
import type { Query, Script } from '../project/schema-project.js';

const REFUSES_TRANSACTION = [
  'create|drop index concurrently',
  'create unique index concurrently',
  'create|drop database|tablespace|subscription',
  'alter system',
  'vacuum',
];
const OPTS_OUT =
  /^[ \t]*--.{0,40}\b((no|disable)[-_ ]?(transaction|tx)|transaction(al)?\s*[:=]\s*(false|off|none))\b/im;

export function refusesTransaction(script: string): boolean {
  return [...scanStatements(script)].some(({ sql }) => {
    const words = openingOf(sql, 20);
    if (words[0] === 'reindex') return holdsPhrase(words, 'concurrently|database|system|schema');
    if (words[0] === 'cluster') return words.length === 1;
    return (
      opensWith(words, ...REFUSES_TRANSACTION) ||
      (holdsPhrase(words, 'detach partition') && words.includes('concurrently'))
    );
  });
}

/** A file is one transaction, unless it holds a statement that can't run in one, or a comment says so. */
export function whenPossible(sql: string): TransactionMode {
  return OPTS_OUT.test(sql) || refusesTransaction(sql) ? 'statement' : 'file';
}

/** Runners that are built on a tool often let a file's name take it out of the transaction. */
export function isNamedOutside(file: string): boolean {
  return /[._-](auto_?commit|no[-_]?(tx|txn|transaction)|non[-_]?transactional)\./i.test(file);
}

/** A script that is sent whole. */
export const ONE_QUERY: Query[] = [{ statements: Infinity }];

export function queryOf(sql: string): Query {
  return { statements: [...scanStatements(sql)].length };
}

/** The script under another rule than its tool's. */
export function withTransaction(script: Script, transaction: TransactionMode | undefined): Script {
  return transaction ? { ...script, transaction, queries: undefined } : script;
}

/** The tool opens a transaction unless the file has this marker. */
export function unlessMarked(marker: RegExp): (text: string) => TransactionMode {
  return (text) => (marker.test(text) ? 'statement' : 'file');
}

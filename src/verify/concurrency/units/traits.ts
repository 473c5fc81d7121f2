import type { Catalog } from '../../../sql/catalog.js';
import { writesIn } from '../../../sql/classify.js';
import { type Node, tryParse } from '../../../sql/parse.js';
import { bodiesReached, tablesNamedIn, tablesReached, triggerBodies } from '../../../sql/reach.js';
import { tokensOf } from '../../../sql/words.js';
import { hasEffects } from '../../run/effects.js';
import { type Unit, roleOf } from './unit.js';

/** What the text of some statements, and of the routines and triggers behind them, says of their locks. */
export interface Traits {
  writes: boolean;
  /** How many times it asks for a lock of each kind. */
  rowLocks: number;
  /** Those of them that keep out another of their own kind. */
  exclusiveRowLocks: number;
  advisoryLocks: number;
  tableLocks: number;
  /** How many queries and subqueries it has. */
  queries: number;
  /** Guards other than locks: ON CONFLICT, each further condition, and a column that is set from itself. */
  conflictClauses: number;
  conditions: number;
  relativeWrites: number;
  /** 0 for READ COMMITTED, 1 for REPEATABLE READ and 2 for SERIALIZABLE. */
  isolation: number;
  /** The most impatient way in which it meets a lock that is taken. */
  whenLocked: 'waits' | 'fails' | 'skips';
  /** Whether these words follow one another in it. */
  says(...phrase: string[]): boolean;
  /** It is one statement on one table, with no lock of its own asking. The engine alone keeps that right. */
  isPlain: boolean;
}

const isAdvisoryLock = (word: string): boolean => /^pg_(try_)?advisory_(xact_)?lock/.test(word);

function codeBehind(tree: Node, catalog: Catalog): string[] {
  const tables = tablesReached(tree, catalog);
  const triggers = hasEffects(tree, catalog) ? tables.flatMap((table) => triggerBodies(table, catalog)) : [];
  const reachesOut = (body: string): boolean =>
    tablesNamedIn([body], catalog).length > 0 || tokensOf([body]).some(isAdvisoryLock);
  const views = tables.flatMap(({ definition }) => definition ?? []);
  return [...views, ...[...bodiesReached(tree, catalog), ...triggers].filter(reachesOut)];
}

export function traitsOf(
  { statements }: { statements: Pick<Unit['statements'][number], 'sql'>[] },
  catalog: Catalog,
): Traits {
  const trees = statements.flatMap(({ sql }) => tryParse(sql) ?? []);
  const work = trees.filter((tree) => roleOf(tree) === 'work');
  const behind = work.flatMap((tree) => codeBehind(tree, catalog));
  const words = tokensOf([...statements.map(({ sql }) => sql), ...behind]);
  const count = (...phrase: string[]): number =>
    words.filter((_, at) => phrase.every((word, i) => words[at + i] === word)).length;
  const says = (...phrase: string[]): boolean => count(...phrase) > 0;
  const exclusiveRowLocks = count('for', 'update') + count('for', 'no', 'key');
  const rowLocks = exclusiveRowLocks + count('for', 'share') + count('for', 'key');
  const advisoryLocks = words.filter(isAdvisoryLock).length;
  const tableLocks = words.filter(
    (word, at) => word === 'lock' && [undefined, ';', 'begin', 'then'].includes(words[at - 1]),
  ).length;
  const level = (name: string): boolean =>
    words.some((word) => word.toLowerCase().replace(/^'| read'$|'$/g, '') === name);
  const skips = says('skip', 'locked') || words.some((word) => word.startsWith('pg_try_advisory'));
  const [only] = work;
  const reads = only ? count('select') - Number('SelectStmt' in only) : 0;
  return {
    writes: work.some((tree) => hasEffects(tree, catalog)),
    rowLocks,
    exclusiveRowLocks,
    queries: count('select') + count('perform'),
    advisoryLocks,
    tableLocks: Math.max(tableLocks, work.filter((tree) => 'LockStmt' in tree).length),
    conflictClauses: count('on', 'conflict'),
    conditions: count('and'),
    relativeWrites: words.filter(
      (word, at) =>
        ['set', ','].includes(words[at - 1] ?? '') &&
        words[at + 1] === '=' &&
        words.slice(at + 2, at + 5).includes(word),
    ).length,
    isolation: level('serializable') ? 2 : Number(level('repeatable')),
    whenLocked: skips ? 'skips' : says('nowait') ? 'fails' : 'waits',
    says,
    isPlain:
      only !== undefined &&
      work.length === 1 &&
      behind.length + rowLocks + advisoryLocks + reads === 0 &&
      writesIn(only).length <= 1 &&
      !('MergeStmt' in only) &&
      !says('unnest') &&
      tablesReached(only, catalog).length <= 1,
  };
}

export function asksForLocks({ rowLocks, advisoryLocks, tableLocks }: Traits): boolean {
  return rowLocks + advisoryLocks + tableLocks > 0;
}

/** Whether the new version has a guard that may stand in for one that it lost. */
export function gainsGuard(before: Traits, after: Traits): boolean {
  const guards = [
    'rowLocks',
    'advisoryLocks',
    'tableLocks',
    'conflictClauses',
    'conditions',
    'relativeWrites',
    'isolation',
  ] as const;
  return guards.some((guard) => after[guard] > before[guard]);
}

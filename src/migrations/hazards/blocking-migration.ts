import type { Work } from '../observe/effect.js';
import { lockName } from '../observe/locks.js';
import type { ObservedStep } from '../observe/observer.js';
import { counted } from '../../schemas/counted.js';
import { tableByKey } from '../../sql/catalog.js';
import { problem } from '../../schemas/new-problem.js';
import { blockingOf, type Blocking, type BlockingLock } from './blocking.js';
import type { Hazard, HazardContext } from './hazard.js';
import { nameList, wordList } from '../../schemas/name-list.js';

const LARGE_ROWS = 100_000;

/** Such as "rewrites `orders`". Each table is named once, for its heaviest work. */
export function describeWork({ scans, rewrites, indexesBuilt }: Work): string[] {
  const indexed = [...new Set(indexesBuilt.map(({ table }) => table))].filter((table) => !rewrites.includes(table));
  const scanned = scans.filter((table) => !rewrites.includes(table) && !indexed.includes(table));
  return [
    rewrites.length > 0 ? `rewrites ${nameList(rewrites)}` : [],
    indexed.length > 0 ? `builds an index on ${nameList(indexed)}` : [],
    scanned.length > 0 ? `scans ${nameList(scanned)}` : [],
  ].flat();
}

function verdict({ work, worked, locks }: Blocking, unreadable: string[]): string {
  const tables = locks.map(({ table }) => table);
  const isSame = tables.length === worked.length && tables.every((table) => worked.includes(table));
  const where = !isSame ? nameList(tables) : tables.length === 1 ? 'it' : 'them';
  const closed = tables.filter((table) => unreadable.includes(table));
  const start = `This ${wordList(describeWork(work))} while`;
  if (closed.length === tables.length) return `${start} reads and writes on ${where} are blocked.`;
  const reads = closed.length > 0 ? `Reads of ${nameList(closed)} are blocked too.` : 'Reads go on.';
  return `${start} writes to ${where} are blocked. ${reads}`;
}

function describeLocks(locks: BlockingLock[]): string {
  const modes = [...new Set(locks.map(({ mode }) => mode))];
  const tablesUnder = (mode: string): string[] => locks.filter((lock) => lock.mode === mode).map(({ table }) => table);
  return wordList(modes.map((mode) => `${lockName(mode)} on ${nameList(tablesUnder(mode))}`));
}

function holders(step: ObservedStep, locks: BlockingLock[]): string[] {
  const own = locks.filter(({ takenBy }) => takenBy === step);
  const earlier = locks.filter(({ takenBy }) => takenBy !== step);
  const placeOf = ({ script, line }: ObservedStep['statement']): string =>
    script.file === step.statement.script.file ? String(line) : `${line} of \`${script.file}\``;
  const takers = earlier.map(({ takenBy }) => takenBy.statement).sort((a, b) => a.line - b.line);
  const lines = [...new Set(takers.map(placeOf))];
  const who = lines.length > 1 ? 'The statements at lines' : 'The statement at line';
  const spansFiles = takers.some(({ script }) => script.file !== step.statement.script.file);
  return [
    own.length > 0 ? `It takes ${describeLocks(own)}.` : [],
    earlier.length > 0 ? `${who} ${wordList(lines)} took ${describeLocks(earlier)}, held until the commit.` : [],
    spansFiles ? 'Your migration tool runs these files in one transaction.' : [],
  ].flat();
}

/** The largest of the tables worked on, with the partitions of one table counted together. */
function largest(
  worked: string[],
  context: HazardContext,
): { table: string; rows: number; source: string } | undefined {
  const totals = new Map<string, { table: string; rows: number; source: string }>();
  for (const key of worked) {
    const size = context.sizeOf(key);
    const group = tableByKey(context.catalog, key)?.partitionOf?.parent ?? key;
    const sofar = totals.get(group);
    if (size) totals.set(group, { ...size, table: sofar ? group : key, rows: size.rows + (sofar?.rows ?? 0) });
  }
  return [...totals.values()].sort((a, b) => b.rows - a.rows)[0];
}

/** The advice is given once, in the first finding that lacks the setting. */
function isFirstWithoutTimeout(step: ObservedStep, context: HazardContext): boolean {
  return context.steps.find((other) => !other.effect?.hasLockTimeout && blockingOf(other, context)) === step;
}

/** An existing table is scanned, rewritten or indexed while writes to it, or to another, are blocked. */
export const blockingMigration: Hazard = (step, context) => {
  const blocking = blockingOf(step, context);
  if (!blocking || !step.effect) return [];
  const size = largest(blocking.worked, context);
  const isLarge = size !== undefined && size.rows >= LARGE_ROWS;
  const holder = blocking.locks.find(({ takenBy }) => takenBy !== step)?.takenBy.statement;
  const sentences = [
    verdict(blocking, step.effect.unreadable),
    ...holders(step, blocking.locks),
    size && (isLarge || size.source === 'statistics')
      ? `\`${size.table}\` has ${counted(Math.round(size.rows), 'row')} in your ${size.source}.`
      : "The wait grows with the table, and production's size isn't known.",
    isFirstWithoutTimeout(step, context) &&
      'No `lock_timeout` is set, so while it waits for its lock, other queries queue behind it.',
  ];
  return [
    problem('blocking_migration', sentences.filter(Boolean).join(' '), {
      severity: isLarge ? 'error' : 'warning',
      action: isLarge
        ? 'Split the work so that no lock is held through it, or run it in a maintenance window.'
        : 'If the table is large, split the work or run it when the wait is acceptable. `querydoc stats` shows which tables are small.',
      ...(holder && { related: [{ file: holder.script.file, line: holder.line, note: 'takes the lock' }] }),
    }),
  ];
};

import type { Effect, Work } from '../observe/effect.js';
import { WRITE_BLOCKING_LOCKS, type LockMode } from '../observe/locks.js';
import type { ObservedStep } from '../observe/observer.js';
import { tableByKey } from '../../sql/catalog.js';
import type { HazardContext } from './hazard.js';

/** Statistics that give a table fewer rows show that work on it is brief. */
export const SMALL_ROWS = 10_000;

export interface BlockingLock {
  table: string;
  mode: LockMode;
  /** The statement that took it. */
  takenBy: ObservedStep;
}

export interface Blocking {
  work: Work;
  /** The tables in `work`. */
  worked: string[];
  locks: BlockingLock[];
}

type Context = Pick<HazardContext, 'steps' | 'catalog' | 'sizeOf'>;

export function isSmall(table: string, { sizeOf }: Pick<HazardContext, 'sizeOf'>): boolean {
  const size = sizeOf(table);
  return size?.source === 'statistics' && size.rows < SMALL_ROWS;
}

function blockingLocks(step: ObservedStep, effect: Effect, { steps, catalog }: Context): BlockingLock[] {
  const sameTransaction = steps.filter(({ transaction }) => transaction === step.transaction);
  return Object.entries(effect.locks).flatMap(([table, mode]) => {
    // A concurrent refresh takes this lock on a view that nobody else writes to.
    const isRefresh = mode === 'ExclusiveLock' && tableByKey(catalog, table)?.kind === 'materialized';
    if (!WRITE_BLOCKING_LOCKS.includes(mode) || isRefresh) return [];
    return { table, mode, takenBy: sameTransaction.find((other) => other.effect?.locks[table] === mode) ?? step };
  });
}

/** Partitions are worked through under one lock, so they are small only when they are small together. */
function isBrief(table: string, all: string[], context: Context): boolean {
  const parentOf = (key: string): string | undefined => tableByKey(context.catalog, key)?.partitionOf?.parent;
  const together = all.filter((other) => other === table || (parentOf(other) && parentOf(other) === parentOf(table)));
  const rows = together.reduce((sum, key) => sum + (context.sizeOf(key)?.rows ?? 0), 0);
  return isSmall(table, context) && rows < SMALL_ROWS;
}

/** The work that a statement did on existing tables while writes to one were blocked, or null. */
export function blockingOf(step: ObservedStep, context: Context): Blocking | null {
  const { effect } = step;
  if (!effect) return null;
  const { scans, rewrites, indexesBuilt } = effect.lockedWork ?? effect;
  const all = [...new Set([...rewrites, ...indexesBuilt.map(({ table }) => table), ...scans])];
  const worked = all.filter((table) => !isBrief(table, all, context));
  const locks = blockingLocks(step, effect, context);
  if (worked.length === 0 || locks.length === 0) return null;
  const work = {
    scans: scans.filter((table) => worked.includes(table)),
    rewrites: rewrites.filter((table) => worked.includes(table)),
    indexesBuilt: indexesBuilt.filter(({ table }) => worked.includes(table)),
  };
  return { work, worked, locks };
}

import { counted } from '../../../schemas/counted.js';
import type { Traits } from '../units/traits.js';
import { type Lock, ROW_MODES, TABLE_MODES, WRITTEN } from './observe-locks.js';
import type { LockOrder } from './lock-order.js';

export interface LockChange {
  kind: 'lost' | 'weakened' | 'wider' | 'reordered' | 'waiting';
  /** Sentences, of which the first is the verdict. */
  message: string;
  /** It does harm only if other code disagrees with it, which two sessions can tell. */
  isHarmlessAlone?: boolean;
  /** It is what such a statement usually does. */
  isUsual?: boolean;
}

export interface Observed {
  before: Lock[];
  after: Lock[];
  /** The two wrote the same rows and returned the same, so nothing else explains a lock that is missing. */
  isAlike: boolean;
}

type Pair<T> = { before: T; after: T };

const WIDER_BY = 4;

const onSame = (a: Lock, b: Lock): boolean => a.kind === b.kind && a.table === b.table;
const rowsIn = (locks: Lock[], table: string): Lock[] =>
  locks.filter((one) => one.kind === 'row' && one.table === table);

function modeOf({ kind, strength }: Lock): string {
  if (kind === 'advisory') return strength === 1 ? 'shared' : 'exclusive';
  return kind === 'table' ? (TABLE_MODES[strength - 1] ?? '') : `FOR ${ROW_MODES[strength - 1]}`;
}

function nameOf({ kind, table }: Lock): string {
  return { row: `rows of \`${table}\``, table: `the table \`${table}\``, advisory: 'its advisory key' }[kind];
}

function lostOrWeakened({ before, after }: Observed): LockChange | undefined {
  for (const old of before.filter(({ strength, kind }) => kind !== 'row' || strength < WRITTEN)) {
    const count = (locks: Lock[], least: number): number =>
      locks.filter((one) => onSame(one, old) && one.strength >= least).length;
    const isUnderTableLock =
      old.kind === 'row' && after.some((one) => one.kind === 'table' && one.table === old.table && one.strength > 1);
    if (isUnderTableLock) continue;
    const now = after.filter((one) => onSame(one, old) && one.id === old.id).sort((a, b) => b.strength - a.strength)[0];
    if (count(after, old.strength) < count(before, old.strength) && (now?.strength ?? 0) < old.strength) {
      if (now)
        return {
          kind: 'weakened',
          message: `This weakens the lock on ${nameOf(old)}. It was ${modeOf(old)}, and is ${modeOf(now)} now.`,
        };
      const held =
        old.kind === 'row'
          ? `${counted(count(before, 1), 'row')} until commit, and the new one holds ${count(after, 1) || 'none'}`
          : 'it until commit';
      return { kind: 'lost', message: `This no longer locks ${nameOf(old)}. The old version held ${held}.` };
    }
    if (old.kind === 'advisory' && !now) {
      const key = after.find((one) => onSame(one, old))?.id;
      const message = `This locks another advisory key. It takes (${key}) where it took (${old.id}), so code that takes the old one is not kept out.`;
      return { kind: 'lost', message, isHarmlessAlone: true };
    }
  }
  return undefined;
}

/** A lock that is only added does not count, however wide. */
function wider(all: Observed[], traits: Pair<Traits>): LockChange | undefined {
  const asked = ({ rowLocks, advisoryLocks, tableLocks }: Traits): number => rowLocks + advisoryLocks + tableLocks;
  if (asked(traits.after) > asked(traits.before)) return undefined;
  const keysOf = (side: 'before' | 'after'): number =>
    new Set(all.flatMap((one) => one[side].flatMap(({ kind, id }) => (kind === 'advisory' ? id : [])))).size;
  if (keysOf('after') === 1 && keysOf('before') > 1)
    return {
      kind: 'wider',
      message: 'This takes one advisory key for all callers. The old version took a key that followed its values.',
    };
  for (const { before, after, isAlike } of all)
    for (const lock of after) {
      const { kind, table } = lock;
      const [was, is] = [rowsIn(before, table).length, rowsIn(after, table).length];
      if (
        kind === 'table' &&
        traits.after.tableLocks > traits.before.tableLocks &&
        !before.some((one) => onSame(one, lock))
      )
        return {
          kind: 'wider',
          message: `This locks the whole table \`${table}\`. The old version let other writers in.`,
        };
      const wasPoint = all.every((one) => rowsIn(one.before, table).length <= 1);
      if (was > 0 && is >= was * WIDER_BY && (isAlike || wasPoint))
        return {
          kind: 'wider',
          message: `This locks many more rows of \`${table}\`. On the same data it holds ${is} until commit, and the old version held ${was}.`,
        };
    }
  return undefined;
}

/** One session never meets a lock that is taken, so this is read from the text. */
function waiting({ before, after }: Pair<Traits>): LockChange | undefined {
  const asks = ({ rowLocks, advisoryLocks }: Traits): boolean => rowLocks + advisoryLocks > 0;
  if (before.whenLocked === after.whenLocked || !asks(before) || !asks(after)) return undefined;
  const now = { waits: 'waits for', skips: 'passes over', fails: 'fails on' }[after.whenLocked];
  const was = { waits: 'waited for it', skips: 'passed over it', fails: 'failed at once' }[before.whenLocked];
  const picksAny = after.says('limit') || after.says('fetch');
  const isUsual = before.whenLocked === 'waits' && (after.whenLocked === 'fails' || picksAny);
  return {
    kind: 'waiting',
    message: `This now ${now} what another session has locked. The old version ${was}.`,
    isUsual,
  };
}

/** A row that is read and then written is held at the end either way, so only the text shows that the read lost its lock. */
export function readUnlocked({ before, after }: Pair<Traits>): LockChange | undefined {
  if (after.exclusiveRowLocks >= before.exclusiveRowLocks || after.queries < before.queries || !after.writes)
    return undefined;
  const isWeaker = after.rowLocks >= before.rowLocks;
  const message = `This ${isWeaker ? 'takes only a shared lock on rows' : 'no longer locks rows'} when it reads them. The old version kept other writers out from the read on.`;
  return { kind: isWeaker ? 'weakened' : 'lost', message };
}

export function heldOtherwise(all: Observed[], traits: Pair<Traits>): LockChange | undefined {
  const lost = all
    .filter(({ isAlike }) => isAlike)
    .map(lostOrWeakened)
    .find(Boolean);
  return lost ?? wider(all, traits) ?? waiting(traits);
}

/** Each list has one order for each way of running it. Two rows that the old one always locks in one order must keep that. */
export function reordered({ before, after }: Pair<LockOrder[]>): LockChange | undefined {
  const precedes = (order: LockOrder, a: string, b: string): boolean => {
    const [first, second] = [order.get(a), order.get(b)];
    return first !== undefined && first.clock === second?.clock && first.time < second.time;
  };
  const rows = [...(before[0] ?? [])];
  for (const [a, { table }] of rows)
    for (const [b, { table: later }] of rows) {
      if (!before.every((order) => precedes(order, a, b)) || !after.some((order) => precedes(order, b, a))) continue;
      if (!after.every((order) => precedes(order, b, a))) {
        const message = `This no longer locks rows of \`${table}\` in a fixed order. The order now follows its values, the stored order or the plan, so two sessions can deadlock.`;
        return { kind: 'reordered', message };
      }
      const what = table === later ? `rows of \`${table}\` in another order` : `\`${later}\` before \`${table}\` now`;
      return {
        kind: 'reordered',
        message: `This locks ${what}. It can deadlock with code that keeps the old order.`,
        isHarmlessAlone: true,
      };
    }
  return undefined;
}

import type { Row } from '../../schemas/rows.js';
import type { CellRule } from './cells.js';

export interface RowDiff {
  onlyBefore: Row[];
  onlyAfter: Row[];
}

/** How many unmatched rows of one kind are searched for a float that is close. */
const NEAR_CANDIDATES = 200;

export function rowKey(row: Row, rules: CellRule[]): string {
  return JSON.stringify(row.map((cell, i) => (cell === null ? null : (rules[i]?.key(cell) ?? cell))));
}

function isClose(a: string | null, b: string | null, digits: number): boolean {
  if (a === null || b === null || a === b) return a === b;
  const [x, y] = [Math.abs(Number(a)), Math.abs(Number(b))];
  const gap = Math.abs(Number(a) - Number(b));
  // A sum that should cancel to zero leaves a crumb, which has no significant digits to compare.
  const crumb = Math.min(x, y) === 0 ? 10 ** -(digits + 3) : 0;
  return gap < Math.max(crumb, (Math.max(x, y) * 10 ** -digits) / 2);
}

/** Takes from both sides the rows that share a key and that `matches` pairs up. */
function cancel(diff: RowDiff, keyOf: (row: Row) => string, matches: (a: Row, b: Row) => boolean): RowDiff {
  const waiting = new Map<string, number[]>();
  diff.onlyBefore.forEach((row, i) => {
    const key = keyOf(row);
    if (!waiting.get(key)?.push(i)) waiting.set(key, [i]);
  });
  const matched = new Set<number>();
  const onlyAfter = diff.onlyAfter.filter((row) => {
    const places = waiting.get(keyOf(row)) ?? [];
    for (let at = places.length - 1; at >= Math.max(0, places.length - NEAR_CANDIDATES); at--) {
      const place = places[at] ?? 0;
      if (!matches(diff.onlyBefore[place] ?? [], row)) continue;
      matched.add(place);
      places.splice(at, 1);
      return false;
    }
    return true;
  });
  return { onlyBefore: diff.onlyBefore.filter((_, i) => !matched.has(i)), onlyAfter };
}

/** The rows that only one side has, duplicates counted. */
export function diffRows(before: Row[], after: Row[], rules: CellRule[]): RowDiff {
  const diff = cancel(
    { onlyBefore: before, onlyAfter: after },
    (row) => rowKey(row, rules),
    () => true,
  );
  if (!diff.onlyBefore.length || !diff.onlyAfter.length || !rules.some(({ digits }) => digits)) return diff;
  // Two floats that all but agree can still round to either side of a digit.
  const withoutFloats = rules.map((rule) => (rule.digits ? { key: (): string => '' } : rule));
  return cancel(
    diff,
    (row) => rowKey(row, withoutFloats),
    (a, b) =>
      rules.every(({ key, digits }, i) => {
        const [x = null, y = null] = [a[i], b[i]];
        return !digits || (x !== null && y !== null && key(x) === key(y)) || isClose(x, y, digits);
      }),
  );
}

export function sizeOf({ onlyBefore, onlyAfter }: RowDiff): number {
  return onlyBefore.length + onlyAfter.length;
}

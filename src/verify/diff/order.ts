/** Row keys in order, cut into runs within which the order is free. */
export type TieGroups = string[][];

function add(counts: Map<string, number>, key: string, step: number): void {
  const count = (counts.get(key) ?? 0) + step;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
}

/**
 * The ties of an ORDER BY, from its rows with the ties broken one way and then the other: a run ends wherever both
 * have given the same rows so far. So the sort keys need not be among the columns.
 */
export function tieGroups(ascending: string[], descending: string[]): TieGroups {
  const groups: TieGroups = [];
  const unmatched = new Map<string, number>();
  let start = 0;
  ascending.forEach((key, i) => {
    add(unmatched, key, 1);
    add(unmatched, descending[i] ?? '', -1);
    if (unmatched.size > 0 && i < ascending.length - 1) return;
    groups.push(ascending.slice(start, i + 1));
    start = i + 1;
  });
  return groups;
}

/** Where no one sequence can satisfy both orders, as the place and the row that each wants there; or null. */
export function orderConflict(before: TieGroups, after: TieGroups): { at: number; keys: [string, string] } | null {
  // Positive counts are rows that `before` wants next, negative ones are rows that `after` wants next.
  const wanted = new Map<string, number>();
  let [i, j, placedBefore, placedAfter] = [0, 0, 0, 0];
  let unmatched = 0;
  while (i < before.length || j < after.length) {
    const isBefore = j >= after.length || (i < before.length && placedBefore <= placedAfter);
    const [group = [], step] = isBefore ? [before[i++], 1] : [after[j++], -1];
    const at = Math.min(placedBefore, placedAfter);
    for (const key of group) {
      unmatched += (wanted.get(key) ?? 0) * step < 0 ? -1 : 1;
      add(wanted, key, step);
    }
    if (isBefore) placedBefore += group.length;
    else placedAfter += group.length;
    if (unmatched === Math.abs(placedBefore - placedAfter)) continue;
    const first = (sign: number): string => [...wanted].find(([, count]) => count * sign > 0)?.[0] ?? '';
    return { at, keys: [first(1), first(-1)] };
  }
  return null;
}

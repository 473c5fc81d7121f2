import { openingOf, wordsOf } from '../../sql/words.js';
import type { Statement } from '../statement.js';

type Pair = [before: Statement, after: Statement];

const opensTransaction = ({ sql }: Statement): boolean => ['begin', 'start'].includes(openingOf(sql, 1)[0] ?? '');
const positionOf = ({ call, line }: Statement): number => call?.at ?? line;

/** By its words alone, so that it needs no parser. */
export function mayLock({ sql }: Statement): boolean {
  return wordsOf(sql).some(
    (word) => ['insert', 'update', 'delete', 'merge', 'share', 'lock'].includes(word) || word.includes('advisory'),
  );
}

/**
 * Statements whose text may be untouched, but that meet other sessions otherwise now: the first write or lock that
 * changed places in a function or a transaction, or whose function names another isolation level.
 */
export function sentOtherwise(pairs: Pair[]): Set<Pair> {
  const withTransactions = new Set(pairs.flatMap(([, now]) => (!now.call && opensTransaction(now) ? now.file : [])));
  const sequences = new Map<string, Pair[]>();
  for (const pair of pairs) {
    const [old, now] = pair;
    if (!(old.call && now.call) && !withTransactions.has(now.file)) continue;
    const key = JSON.stringify(pair.map(({ file, name, call }) => [file, call ? [call.by.start, call.arms] : name]));
    sequences.set(key, [...(sequences.get(key) ?? []), pair]);
  }
  const found = [...sequences.values()].flatMap((sequence) => {
    const [was = [], is = []] = [0, 1].map((side) =>
      sequence.toSorted((a, b) => positionOf(a[side] as Statement) - positionOf(b[side] as Statement)),
    );
    const isIsolatedOtherwise = is.some(([old, now]) => old.call?.by.isolation !== now.call?.by.isolation);
    const moved = is.filter((pair, at) => isIsolatedOtherwise || pair !== was[at]);
    return [moved.find(([, now]) => mayLock(now)) ?? (isIsolatedOtherwise ? moved[0] : undefined)];
  });
  return new Set(found.filter((pair) => pair !== undefined));
}

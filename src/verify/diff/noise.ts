import { SqlError, type Result } from '../../clone-provisioning/engine.js';
import type { Effects } from '../run/effects.js';
import type { SideRuns } from '../run/observe.js';

function unsteadyColumns(first: Result | SqlError | null | undefined, second: typeof first): string[] {
  if (!first || !second || first instanceof SqlError || second instanceof SqlError) return [];
  const cells = ({ rows }: Result, i: number): string => JSON.stringify(rows.map((row) => row[i]).sort());
  const isComparable = first.rows.length === second.rows.length;
  return first.columns.filter((_, i) => isComparable && cells(first, i) !== cells(second, i)).map(({ name }) => name);
}

/** A column that differs when one write runs twice on the same rows is filled at random, so it is left out. */
export function learnNoise({ noise }: Effects, { written, repeats: [again] }: SideRuns): void {
  if (!again) return;
  for (const name of unsteadyColumns(written.result, again.result)) noise.add(`-1:${name}`);
  written.tables.forEach((table, place) => {
    for (const name of unsteadyColumns(table, again.tables[place])) noise.add(`${place}:${name}`);
  });
}

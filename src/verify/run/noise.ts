import { SqlError, type Result } from '../../clone-provisioning/engine.js';
import type { Cell } from '../../schemas/rows.js';
import type { Run, SideRuns } from './observe.js';

/**
 * How a column is filled that differs when one write runs twice on the same rows: with values that never come again,
 * from a moving clock, or with so few values that a new one can't be told from one that was kept.
 */
type Filling = 'random' | 'clock' | 'few values';

const DAY_MS = 86_400_000;

const resultsOf = ({ result, tables }: Run): (Result | null)[] => [
  result instanceof SqlError ? null : result,
  ...tables,
];

function tally(cells: Cell[]): Map<Cell, number> {
  const counts = new Map<Cell, number>();
  for (const cell of cells) counts.set(cell, (counts.get(cell) ?? 0) + 1);
  return counts;
}

/** Null when every run left the same cells. */
function fillingOf(runs: Cell[][], isRecent: (cell: Cell) => boolean): Filling | null {
  const tallies = runs.map(tally);
  const varying = [...new Set(runs.flat())].filter((cell) =>
    tallies.some((one) => one.get(cell) !== tallies[0]?.get(cell)),
  );
  if (varying.length === 0) return null;
  if (varying.every(isRecent)) return 'clock';
  return varying.some((cell) => tallies.filter((one) => one.has(cell)).length > 1) ? 'few values' : 'random';
}

/** What is known of the columns that a pair of writes fills anew each time. A place is 0 for the returned rows. */
export class Noise {
  private readonly fillings = new Map<string, Filling>();
  private readonly seen = new Set<Cell>();
  private readonly yesterday = new Date(Date.now() - DAY_MS).toISOString().slice(0, 10);
  private readonly isRecent = (cell: Cell): boolean =>
    cell !== null && /^\d{4}-\d\d-\d\d /.test(cell) && cell >= this.yesterday;

  /** Two readings of the clock may agree by chance, so running twice can't be left to find these. */
  expectClock(place: number, column: string): void {
    this.fillings.set(`${place}:${column}`, 'clock');
  }

  get isExpected(): boolean {
    return this.fillings.size > 0;
  }

  learn({ written, repeats }: SideRuns): void {
    const runs = [written, ...repeats].map(resultsOf);
    runs[0]?.forEach((first, place) => {
      const results = runs.map((run) => run[place]);
      if (repeats.length === 0 || results.some((result) => result?.rows.length !== first?.rows.length)) return;
      first?.columns.forEach(({ name }, i) => {
        const filling = fillingOf(
          results.map((result) => result?.rows.map((row) => row[i] ?? null) ?? []),
          this.isRecent,
        );
        if (filling && this.fillings.get(`${place}:${name}`) !== 'few values')
          this.fillings.set(`${place}:${name}`, filling);
      });
    });
  }

  /**
   * Puts one stand-in for every value that was made up anew, so that a value which is kept or fixed still counts.
   * A side that ran once is held against all runs so far, which is enough for a suspicion.
   */
  hide(sides: SideRuns[]): void {
    if (!this.isExpected) return;
    const places = sides.map(({ written, tieBreaks, repeats }) =>
      [written, ...tieBreaks, ...repeats].flatMap((run) =>
        resultsOf(run).flatMap((result, place) =>
          (result?.columns ?? []).flatMap(({ name }, at) => {
            const filling = this.fillings.get(`${place}:${name}`);
            return filling ? (result?.rows.map((row) => ({ row, at, filling, cell: row[at] ?? null, run })) ?? []) : [];
          }),
        ),
      ),
    );
    const hasRepeats = sides.some(({ repeats }) => repeats.length > 0);
    for (const own of hasRepeats ? places : [places.flat()]) {
      const firstRun = new Map(own.map(({ cell, run }) => [cell, run]));
      const again = new Set(own.flatMap(({ cell, run }) => (firstRun.get(cell) === run ? [] : [cell])));
      for (const { row, at, filling, cell } of own) {
        const isKnown = cell === null || again.has(cell) || (!hasRepeats && this.seen.has(cell));
        if (filling === 'clock' && this.isRecent(cell)) row[at] = '(now)';
        else if (filling === 'few values' || (filling === 'random' && !isKnown)) row[at] = '(random)';
      }
    }
    for (const { cell } of places.flat()) this.seen.add(cell);
  }
}

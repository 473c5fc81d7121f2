import type { Cell } from '../../schemas/rows.js';
import type { Call } from '../wire/call.js';
import type { RecordedStatement } from './recording.js';
import type { Values } from './template.js';

const OPEN_RESULTS = 12;
/** A loop over a result starts within this many statements of it, and never pauses for longer. */
const MAX_GAP = 40;
const KEPT_CALLS = 100;
/** A loop may skip rows. With this many calls, half of the rows are enough to tell. */
const MANY_CALLS = 4;

/** One call of a recorded statement. `test` is the line of the test behind it, or empty. */
export interface Use {
  statement: RecordedStatement;
  index: number;
  test: string;
  values: Values;
}

interface Loop {
  statement: RecordedStatement;
  test: string;
  calls: number;
  values: Values[];
  lastAt: number;
}

interface OpenResult {
  source: Use;
  call: Call;
  at: number;
  loops: Map<string, Loop>;
}

/** Whether one value of the calls runs through one column of the rows. */
function followsRows(calls: Values[], rows: Cell[][]): boolean {
  const columns = (rows[0] ?? []).map((_, at) => new Set(rows.flatMap((row) => row[at] ?? [])));
  return (calls[0] ?? []).some((_, slot) => {
    // A list asks for many rows at once, which is the cure.
    if (calls.some((values) => values[slot]?.length !== 1)) return false;
    const taken = new Set(calls.map((values) => values[slot]?.[0] ?? ''));
    return columns.some((column) => {
      if (![...taken].every((value) => column.has(value))) return false;
      if (taken.size === 1) return column.size === 1 && calls.length === rows.length && calls.length > 2;
      return taken.size === column.size || (calls.length >= MANY_CALLS && taken.size * 2 >= column.size);
    });
  });
}

/** Watches one database for a statement that is sent once for each row of an earlier result. */
export class RepeatFinder {
  /** The latest result of each statement that returned several rows lately. */
  private readonly open = new Map<number, OpenResult>();
  private count = 0;

  note(use: Use, call: Call): void {
    this.count++;
    const key = `${use.index} ${use.test}`;
    for (const result of use.values.length > 0 ? this.open.values() : []) {
      if (result.source.index === use.index) continue;
      let loop = result.loops.get(key);
      if (this.count - (loop?.lastAt ?? result.at) > MAX_GAP) continue;
      if (!loop) result.loops.set(key, (loop = { ...use, calls: 0, values: [], lastAt: 0 }));
      loop.lastAt = this.count;
      if (loop.calls < result.call.rowCount && loop.calls++ < KEPT_CALLS) loop.values.push(use.values);
    }
    if (call.rowCount < 2) return;
    this.close(use.index);
    if (this.open.size === OPEN_RESULTS) this.close(this.open.keys().next().value ?? 0);
    this.open.set(use.index, { source: use, call, at: this.count, loops: new Map() });
  }

  /** What follows has nothing to do with the results so far, as when a test has ended. */
  closeAll(): void {
    for (const index of this.open.keys()) this.close(index);
  }

  private close(index: number): void {
    const result = this.open.get(index);
    this.open.delete(index);
    if (!result) return;
    let rows: Cell[][] | undefined;
    for (const { statement, test, calls, values } of result.loops.values()) {
      const inOneCall = test === result.source.test;
      const known = statement.repeats;
      const isLonger = !known || (inOneCall === known.inOneCall ? calls > known.calls : inOneCall);
      if (calls < 2 || !isLonger) continue;
      rows ??= result.call.rows();
      if (followsRows(values.slice(0, rows.length), rows))
        statement.repeats = { calls, rows: result.call.rowCount, source: index, inOneCall };
    }
  }
}

import { SqlError } from '../../../clone-provisioning/engine.js';
import type { Row } from '../../../schemas/rows.js';
import type { Table } from '../../../sql/catalog.js';
import type { Event } from '../sessions/sessions.js';
import { isActedOn, workOf } from '../units/program.js';
import type { Run } from '../units/run.js';

/** How one schedule ended. */
export interface Outcome {
  runs: Run[];
  events: Event[];
  tables: Map<Table, Row[]>;
}

/** One thing that can be seen afterwards: a table, or what a statement gave its session. */
export interface Part {
  /** Such as `jars`, or `A 2` for the second statement of session A. */
  id: string;
  session?: number;
  rows: Row[];
}

export const HIDDEN = '…';

export function partsOf({ runs, tables }: Outcome): Part[] {
  const results = runs.flatMap((run, session) =>
    workOf(run.program).map((step, i): Part => {
      const result = run.sent.find((one) => one.step === step)?.result;
      const id = `${'AB'[session]} ${i + 1}`;
      if (!result || result instanceof SqlError)
        return { id, session, rows: [[result ? `fails with ${result.code}` : 'not sent']] };
      if (result.columns.length === 0) return { id, session, rows: [[`writes ${result.count ?? 0}`]] };
      const kept = result.columns.map((_, column) => isActedOn(run.program, step, column));
      return {
        id,
        session,
        rows: kept.includes(true) ? result.rows.map((row) => row.map((cell, i) => (kept[i] ? cell : HIDDEN))) : [],
      };
    }),
  );
  return [...results, ...[...tables].map(([{ key }, rows]) => ({ id: key, rows }))];
}

/** Judges interleavings by the serial orders of the same two sessions. */
export class Oracle {
  /** Columns that differ from one run to the next, such as those of clocks and sequences. */
  private readonly noise = new Set<string>();

  /** Takes two outcomes of one serial order. False when they differ in more than some columns. */
  learn(first: Outcome, again: Outcome): boolean {
    const others = partsOf(again);
    partsOf(first).forEach(({ id, rows }, at) => {
      const values = (all: Row[] = [], column: number): string => JSON.stringify(all.map((row) => row[column]).sort());
      rows[0]?.forEach(
        (_, column) => values(rows, column) !== values(others[at]?.rows, column) && this.noise.add(`${id} ${column}`),
      );
    });
    return this.differences(first, again).length === 0;
  }

  steadyRows({ id, rows }: Part): Row[] {
    const hidden = rows.map((row) =>
      row.map((cell, column) => (cell !== null && this.noise.has(`${id} ${column}`) ? HIDDEN : cell)),
    );
    return hidden.sort((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b), 'en', { numeric: true }));
  }

  differences(outcome: Outcome, other: Outcome): Part[] {
    const others = partsOf(other);
    const text = (part: Part | undefined): string => JSON.stringify(part && this.steadyRows(part));
    return partsOf(outcome).filter((part, at) => text(part) !== text(others[at]));
  }
}

/**
 * Whether a session left no trace, and knew it: the database refused it, or its own guard did. It is then as if the
 * other had run alone. `ON CONFLICT DO NOTHING` is the one guard that can leave a session with a wrong answer.
 */
export function gaveWay({ error, hasWritten, program }: Run): boolean {
  if (error) return error.is('serialization', 'lock_unavailable', 'other');
  const mayBeMisled =
    workOf(program).length === 1 && program.traits.says('do', 'nothing') && program.traits.whenLocked === 'waits';
  return program.traits.writes && !program.traits.isPlain && !hasWritten && !mayBeMisled;
}

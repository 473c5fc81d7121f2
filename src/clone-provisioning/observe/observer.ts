import type { Catalog } from '../../sql/catalog.js';
import { findAll } from '../../sql/walk.js';
import { SqlError, type Clone } from '../engine.js';
import { attemptTransaction, type Failure, type Session } from './attempt.js';
import type { Effect } from './effect.js';
import { oidArray, watchTables, type WatchedTable } from './sample.js';
import type { ScriptStatement } from './script-statements.js';
import { searchPathOf, setSearchPath } from './search-path.js';
import type { Transaction } from './transactions.js';

export interface ObservedStep {
  statement: ScriptStatement;
  transaction: Transaction;
  /** `excused` failed for a reason that is not the author's, and was left out. */
  outcome: 'ran' | 'failed' | 'excused' | 'not_reached';
  /** Null unless it ran or failed. For a failure, what it had begun. */
  effect: Effect | null;
  /** A step that `ran` has one when it ran only after we took away the rows that it refused. */
  error: SqlError | null;
}

export interface ObserveOptions {
  /** Whether the rows are ours, so that a failure on them is no reason to stop. */
  rowsAreGenerated: boolean;
  excuses: (failure: Failure) => boolean;
}

/** Whether other rows could have let the statement pass: bad values, constraints, RAISE and pending triggers. */
export function isRowError({ code }: SqlError): boolean {
  return ['21', '22', '23', 'P0'].includes(code.slice(0, 2)) || code === '55006';
}

/** Runs transactions on one private clone, committing each, and records what they do to the tables that it had. */
export class Observer {
  /** A failure stops everything after it, as it would stop a deploy. */
  stopped = false;

  private constructor(
    private readonly session: Session,
    private readonly options: ObserveOptions,
  ) {}

  static async watch(clone: Clone, catalog: Catalog, options: ObserveOptions): Promise<Observer> {
    return new Observer({ clone, catalog, watched: await watchTables(clone, catalog) }, options);
  }

  get watched(): WatchedTable[] {
    return this.session.watched;
  }

  async run(transactions: Transaction[]): Promise<ObservedStep[]> {
    const steps: ObservedStep[] = [];
    const path = this.stopped ? null : await searchPathOf(this.session.clone);
    for (const transaction of transactions) {
      const own = transaction.statements.map((statement): ObservedStep => ({
        statement,
        transaction,
        outcome: 'not_reached',
        effect: null,
        error: null,
      }));
      if (!this.stopped) await this.settle(transaction, own);
      steps.push(...own);
    }
    // A dump clears the path for its own session, which the next script does not share.
    if (path && !this.stopped && ['', '""'].includes(await searchPathOf(this.session.clone)))
      await setSearchPath(this.session.clone, path);
    return steps;
  }

  /**
   * Repeats a transaction until it passes or fails for good. A failure releases its locks before they can be read,
   * so a statement that refuses rows is seen by running it again without them.
   */
  private async settle(transaction: Transaction, steps: ObservedStep[]): Promise<void> {
    const emptied = new Set<string>();
    for (let live = steps; ;) {
      const statements = live.map(({ statement }) => statement);
      const { effects, failure } = await attemptTransaction(this.session, { ...transaction, statements });
      for (const step of live) {
        if (step.outcome === 'ran' || !effects.has(step.statement)) continue;
        step.effect = effects.get(step.statement) ?? null;
        step.outcome = step.statement === failure?.statement ? 'failed' : 'ran';
      }
      const failed = live.find(({ statement }) => statement === failure?.statement);
      if (!failure || !failed) break;
      // Taking rows away made an earlier statement fail, so no more can be learnt.
      if (this.stopped && failed !== live.at(-1)) break;
      failed.error ??= failure.error;
      if (!this.stopped && !failure.error.hitLimit && this.options.excuses(failure)) {
        Object.assign(failed, { outcome: 'excused', effect: null, error: failure.error });
        live = live.filter((step) => step !== failed);
        continue;
      }
      if (!this.options.rowsAreGenerated) {
        this.stopped = true;
        live = live.slice(0, live.indexOf(failed) + 1);
      }
      if (isRowError(failure.error) && (await this.emptyTables(failure, emptied))) continue;
      this.stopped = true;
      failed.outcome = 'failed';
      if (this.options.rowsAreGenerated) failed.error = failure.error;
      break;
    }
    if (!this.options.rowsAreGenerated) keepFirstFailure(steps);
  }

  /** Empties the tables that the failure names, or else all of them. False when there is nothing left to empty. */
  private async emptyTables({ statement, error }: Failure, emptied: Set<string>): Promise<boolean> {
    const { clone, watched } = this.session;
    const { rows } = await clone.query(
      `SELECT relname, oid::regclass FROM pg_class WHERE oid = ANY (${oidArray(watched)}) AND relkind IN ('r', 'p')`,
    );
    const left = rows.filter(([, name]) => !emptied.has(name ?? ''));
    const named = error.fields.table
      ? [error.fields.table]
      : findAll(statement.tree, 'RangeVar').map((one) => one.relname);
    const suspects = left.filter(([bare]) => named.includes(bare ?? ''));
    const names = (suspects.length > 0 ? suspects : left).map(([, name]) => name ?? '');
    if (names.length === 0) return false;
    for (const name of names) emptied.add(name);
    // A failed concurrent build leaves its index behind.
    const invalid = await clone.query(
      "SELECT oid::regclass FROM pg_index JOIN pg_class ON oid = indexrelid WHERE NOT indisvalid AND relkind = 'i'",
    );
    const results = await clone.batch([
      ...invalid.rows.map(([index]) => ({ sql: `DROP INDEX ${index}` })),
      { sql: `TRUNCATE ${names.join()} CASCADE` },
    ]);
    return !(results.at(-1) instanceof SqlError);
  }
}

/** On real rows the run without them only showed what the statement had begun. Nothing of it was finished. */
function keepFirstFailure(steps: ObservedStep[]): void {
  const failed = steps.find(({ outcome, error }) => error && outcome !== 'excused');
  if (!failed?.effect) return;
  failed.outcome = 'failed';
  failed.effect = { ...failed.effect, rewrites: [], indexesBuilt: [], truncated: [], dropped: [], columns: [] };
}

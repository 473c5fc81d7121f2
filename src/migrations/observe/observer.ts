import type { Catalog } from '../../sql/catalog.js';
import { classify } from '../../sql/classify.js';
import type { Clone, SqlError } from '../../clone-provisioning/engine.js';
import { attemptTransaction, type Failure, type Session } from './attempt.js';
import type { Effect } from './effect.js';
import { emptyTables } from './refused-rows.js';
import { watchTables, type WatchedTable } from './sample.js';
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

interface ObserveOptions {
  /** Whether the rows are ours, so that a failure on them is no reason to stop. */
  rowsAreGenerated: boolean;
  excuses: (failure: Failure) => boolean;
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
      if (!this.stopped) await this.settle(own);
      steps.push(...own);
    }
    // A dump clears the path for its own session, which the next script does not share.
    if (path && !this.stopped && ['', '""'].includes(await searchPathOf(this.session.clone)))
      await setSearchPath(this.session.clone, path);
    return steps;
  }

  /** Repeats a transaction, leaving out what is excused and rows of ours that it refuses, until it passes or fails. */
  private async settle(steps: ObservedStep[]): Promise<void> {
    const emptied = new Set<string>();
    for (;;) {
      const live = steps.filter(({ outcome }) => outcome !== 'excused');
      const failure = await this.attempt(live);
      const failed = live.find(({ statement }) => statement === failure?.statement);
      if (!failure || !failed) return;
      const { error } = failure;
      if (!error.hitLimit && this.options.excuses(failure)) {
        Object.assign(failed, { outcome: 'excused', effect: null, error });
      } else if (this.options.rowsAreGenerated && (await emptyTables(this.session, failure, emptied))) {
        failed.error ??= error;
      } else {
        this.stopped = true;
        if (!this.options.rowsAreGenerated) await this.replay(live.slice(0, live.indexOf(failed) + 1), failure);
        Object.assign(failed, { outcome: 'failed', error, effect: failed.effect && unfinished(failed.effect) });
        return;
      }
    }
  }

  /** A failure releases its locks before they can be read. Without the rows that it refused, they can be seen. */
  private async replay(steps: ObservedStep[], failure: Failure): Promise<void> {
    const isInsert = ({ statement }: ObservedStep): boolean =>
      statement !== failure.statement && classify(statement.tree) === 'INSERT';
    const withoutInserts = steps.filter((step) => !isInsert(step));
    const emptied = new Set<string>();
    let last: Failure | null = failure;
    while (last && (await emptyTables(this.session, last, emptied))) last = await this.attempt(steps);
    // The rows may be the transaction's own.
    if (last && last.error.blamesRows && withoutInserts.length < steps.length) await this.attempt(withoutInserts);
  }

  /** Runs these steps as their transaction. A step keeps the effect of the first time that it ran. */
  private async attempt(steps: ObservedStep[]): Promise<Failure | null> {
    if (!steps[0]) return null;
    const statements = steps.map(({ statement }) => statement);
    const { effects, failure } = await attemptTransaction(this.session, { ...steps[0].transaction, statements });
    for (const step of steps) {
      const effect = effects.get(step.statement);
      if (!effect || step.outcome === 'ran') continue;
      step.effect = effect;
      step.outcome = step.statement === failure?.statement ? 'failed' : 'ran';
    }
    return failure;
  }
}

/** A statement that failed had taken its locks and begun to read, and finished nothing. */
function unfinished(effect: Effect): Effect {
  return { ...effect, rewrites: [], indexesBuilt: [], truncated: [], dropped: [], columns: [], rowsTouched: 0 };
}

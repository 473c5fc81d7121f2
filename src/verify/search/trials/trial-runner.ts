import { SqlError, type Clone } from '../../../clone-provisioning/engine.js';
import { quoteName } from '../../../sql/quote.js';
import { allOf, type Script } from '../../run/observe.js';
import { runAll } from '../../run/transaction.js';
import { joinsTooMany } from '../aim/join-size.js';
import { loadStatements } from '../dataset/script.js';
import type { Dataset, Model, TableModel } from '../model/model.js';

/** Rolled-back rows stay in a table's file and slow every scan, so the files are swapped after this many. */
const ROWS_PER_ROUND = 1200;
const MAX_RESULT_ROWS = 20_000;

/** A statement that moves a table to a new, compact file until the transaction ends. */
function renewal({ table, seeded }: TableModel): string[] {
  const index = table.indexes.find(({ method, predicate }) => method === 'btree' && !predicate);
  if (table.kind === 'table' && index) return [`CLUSTER ${table.sqlName} USING ${quoteName(index.name)}`];
  return seeded.length || index ? [] : [`TRUNCATE ${table.sqlName}`];
}

/**
 * Tries datasets on a clone, many to a round trip, inside the transaction that the caller holds open. Each is loaded
 * with its constraints on and then undone.
 */
export class TrialRunner {
  private readonly isPostgres: boolean;
  private rowsSinceRenewal = 0;

  /** `setUp` runs before each load. With `writes`, what runs on a dataset may break a deferred constraint. */
  private constructor(
    readonly clone: Clone,
    readonly model: Model,
    private readonly setUp: string[],
    private readonly writes: boolean,
  ) {
    this.isPostgres = clone.dialect === 'postgres';
  }

  static async open(clone: Clone, model: Model, setUp: string[] = [], writes = false): Promise<TrialRunner> {
    const runner = new TrialRunner(clone, model, setUp, writes);
    if (runner.isPostgres)
      await runAll(clone, ['SET LOCAL jit = off', 'SET LOCAL plan_cache_mode = force_generic_plan', 'SAVEPOINT round']);
    await runner.renewFiles();
    return runner;
  }

  /** Nothing of this outlives the transaction, so the shared clone keeps neither dead rows nor new statistics. */
  private async renewFiles(): Promise<void> {
    this.rowsSinceRenewal = 0;
    if (!this.isPostgres) return;
    const renewals = this.model.tables.flatMap(renewal);
    // Going back to the newest savepoint of that name undoes only a renewal that failed.
    const steps = renewals.flatMap((sql) => [`${sql}; SAVEPOINT trial`, 'ROLLBACK TO trial']);
    await this.clone.batch(['ROLLBACK TO round; SAVEPOINT trial', ...steps].map((sql) => ({ sql })));
  }

  /** Takes out the last trial's rows, and ends its error if it had one. */
  async empty(): Promise<void> {
    await this.clone.batch([{ sql: this.loading({ rows: [], params: [] }) }]);
  }

  /** One statement that undoes the last trial and loads this one. */
  loading(dataset: Dataset): string {
    const load = [...this.setUp, ...loadStatements(this.model, dataset)];
    if (!this.isPostgres) return ['ROLLBACK', 'BEGIN', ...load].join(';\n');
    const defers =
      this.writes ||
      this.model.tables.some(
        ({ table }) =>
          table.triggers.length > 0 || [...table.foreignKeys, ...table.indexes].some(({ deferrable }) => deferrable),
      );
    const checks = defers ? ['SET CONSTRAINTS ALL IMMEDIATE'] : [];
    return ['ROLLBACK TO trial', ...load, ...checks, 'SAVEPOINT side'].join(';\n');
  }

  /** Statements that go back to a dataset as it was loaded. */
  undo(dataset: Dataset, afterWrites: boolean): string[] {
    if (this.isPostgres) return ['ROLLBACK TO side'];
    return afterWrites ? [this.loading(dataset)] : [];
  }

  /** For each dataset, what its script read, or null when the dataset is too large to run or the engine refused it. */
  async run<T>(datasets: Dataset[], scriptFor: (dataset: Dataset, at: number) => Script<T>): Promise<(T | null)[]> {
    if (this.rowsSinceRenewal > ROWS_PER_ROUND) await this.renewFiles();
    const trials = datasets.map((dataset, at): Script<T | null> => {
      if (joinsTooMany(this.model, dataset)) return { steps: [], read: () => null };
      const { steps, read } = scriptFor(dataset, at);
      this.rowsSinceRenewal += dataset.rows.length / Math.max(1, this.model.tables.length) + 1;
      return {
        steps: [{ sql: this.loading(dataset) }, ...steps],
        read: ([loaded, ...results]) => (loaded instanceof SqlError ? null : read(results)),
      };
    });
    const { steps, read } = allOf(trials);
    return read(steps.length ? await this.clone.batch(steps, { maxRows: MAX_RESULT_ROWS }) : []);
  }
}

import { type Clone, SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import { OutOfTime, stoppingAt } from '../../clone-provisioning/testbeds/stop-time.js';
import type { Witness } from '../../schemas/rows.js';
import type { Table } from '../../sql/catalog.js';
import type { Script } from '../run/observe.js';
import type { Side } from '../run/pair.js';
import { inScratch } from '../run/transaction.js';
import { buildModel } from './aim/build-model.js';
import { witnessOf } from './dataset/script.js';
import type { Dataset } from './model/model.js';
import { valuesOf } from './pair-trials.js';
import { type Oracle, runSearch } from './trials/run-search.js';
import { TrialRunner } from './trials/trial-runner.js';

const TRIALS = 200;
/** A body may loop for as long as an argument says. */
const LONGEST_MS = 4000;

export interface CallFailure {
  error: SqlError;
  /** Every text that was made up for this run: the parameters and the cells. */
  values: string[];
}

interface CallSearch {
  deadline: number;
  wanted(failure: CallFailure): boolean;
  /** Tables whose rows matter though the statement does not name them. */
  tables?: Table[];
}

export interface CallSearchEnd {
  found: (CallFailure & { witness: Witness }) | null;
  /** Some run ended without an error. */
  passed: boolean;
  cutShort: boolean;
}

async function search(
  clone: Clone,
  testbed: Testbed,
  sql: string,
  options: CallSearch,
  end: CallSearchEnd,
): Promise<void> {
  const { deadline, wanted, tables } = options;
  const { params: paramTypes } = await clone.describe(sql);
  const statements = [{ sql, slots: paramTypes.map((_, i) => i) }];
  const model = await buildModel(clone, testbed.catalog, { statements, paramTypes, tables });
  const runner = await TrialRunner.open(clone, model, [], true);
  const script = (dataset: Dataset): Script<{ feature: string; failure: CallFailure | null }> => ({
    steps: [{ sql, params: valuesOf(dataset) }],
    read([result]) {
      end.passed ||= !(result instanceof SqlError);
      if (!(result instanceof SqlError)) return { feature: String(result?.count), failure: null };
      const values = [...dataset.params, ...dataset.rows.flatMap(({ cells }) => cells)].flatMap((value) => value ?? []);
      const failure = { error: result, values };
      // A run that gets as far as another error is worth building on.
      return { feature: result.code + result.message.slice(0, 20), failure: wanted(failure) ? failure : null };
    },
  });
  const oracle: Oracle<CallFailure> = {
    scan: async (datasets) =>
      (await runner.run(datasets, script)).map((seen) => ({
        feature: seen?.feature ?? null,
        isSuspect: Boolean(seen?.failure),
      })),
    confirm: async (dataset) => (await runner.run([dataset], script))[0]?.failure ?? null,
  };
  const { found, cutShort } = await runSearch(model, oracle, { seed: testbed.seed, trials: TRIALS, deadline });
  end.cutShort = cutShort;
  end.found = found && {
    ...found.evidence,
    witness: { ...witnessOf(model, found.dataset), params: valuesOf(found.dataset) },
  };
}

/** Looks for rows and parameters on which one statement raises an error that is `wanted`. */
export async function findFailingCall(testbed: Testbed, { sql }: Side, options: CallSearch): Promise<CallSearchEnd> {
  const end: CallSearchEnd = { found: null, passed: false, cutShort: false };
  try {
    await stoppingAt(Math.min(options.deadline, Date.now() + LONGEST_MS), () =>
      testbed.withSchema((clone) => inScratch(clone, undefined, () => search(clone, testbed, sql, options, end))),
    );
  } catch (error) {
    if (!(error instanceof OutOfTime || error instanceof SqlError)) throw error;
    end.cutShort = true;
  }
  return end;
}

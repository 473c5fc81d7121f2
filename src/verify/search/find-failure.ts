import { SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Witness } from '../../schemas/rows.js';
import type { Catalog, Table } from '../../sql/catalog.js';
import type { ErrorKind } from '../../sql/dialects/standard/error-kinds.js';
import { tryParse } from '../../sql/parse.js';
import { relationKey } from '../../sql/scope.js';
import { findAll } from '../../sql/walk.js';
import type { CompareOptions } from '../run/pair.js';
import type { Script } from '../run/observe.js';
import { insideTransaction } from '../run/prepare-pair.js';
import { inScratch } from '../run/transaction.js';
import { buildModel } from './aim/build-model.js';
import { queriesBehindDomain } from './aim/ddl-aims.js';
import { witnessOf } from './dataset/script.js';
import { runSearch, type Oracle } from './trials/run-search.js';
import { TrialRunner } from './trials/trial-runner.js';

const DEFAULT_TRIALS = 150;
/** Errors of running inside our transaction, which say nothing of the rows. */
const OUR_FAULT: ErrorKind[] = ['needs_own_transaction', 'in_use', 'uncommitted_enum_value'];

interface Failure {
  error: SqlError;
  /** The index of the statement that failed. */
  index: number;
}

/** Their rows can stop a DELETE, though it doesn't name them. */
function childrenOfDeleted(statements: string[], catalog: Catalog): Table[] {
  const deletes = findAll(statements.map(tryParse), 'DeleteStmt');
  const parents = deletes.flatMap(({ relation }) => (relation ? [relationKey(relation, catalog)] : []));
  return catalog.tables.filter(({ foreignKeys }) => foreignKeys.some(({ parent }) => parents.includes(parent)));
}

/** Rows that the schema allows and on which one of the statements, run in order, fails. Null when none were found. */
export function findFailingData(
  testbed: Testbed,
  statements: string[],
  options: CompareOptions & {
    /** Which failures are looked for. By default, all. */ wanted?: (failure: Failure) => boolean;
  } = {},
): Promise<({ witness: Witness } & Failure) | null> {
  const runnable = statements.flatMap((sql, index) => insideTransaction(sql).map((text) => ({ sql: text, index })));
  const script: Script<Failure | 'passed'> = {
    steps: runnable.map(({ sql }) => ({ sql })),
    read(results) {
      const at = results.findIndex((result) => result instanceof SqlError);
      const error = results[at];
      if (!(error instanceof SqlError) || error.is(...OUR_FAULT)) return 'passed';
      const failure = { error, index: runnable[at]?.index ?? 0 };
      return (options.wanted?.(failure) ?? true) ? failure : 'passed';
    },
  };
  return testbed.withSchema((clone) =>
    inScratch(clone, options.timeZone, async () => {
      const model = await buildModel(clone, testbed.catalog, {
        statements: [
          ...runnable,
          ...statements.flatMap((sql) => queriesBehindDomain(sql, testbed.catalog)).map((sql) => ({ sql })),
        ],
        tables: childrenOfDeleted(statements, testbed.catalog),
        wantsErrors: true,
        protectedColumns: options.protectedColumns,
      });
      const runner = await TrialRunner.open(clone, model, [], true);
      const oracle: Oracle<Failure> = {
        scan: async (datasets) =>
          (await runner.run(datasets, () => script)).map((seen) => ({
            feature: null,
            isSuspect: seen !== null && seen !== 'passed',
          })),
        async confirm(dataset) {
          const [seen = null] = await runner.run([dataset], () => script);
          return seen === 'passed' ? null : seen;
        },
      };
      const { trials = DEFAULT_TRIALS, deadline } = options;
      const { found } = await runSearch(model, oracle, { seed: testbed.seed, trials, deadline });
      return found && { witness: witnessOf(model, found.dataset), ...found.evidence };
    }),
  );
}

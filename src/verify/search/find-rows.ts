import { SqlError, type Result } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Witness } from '../../schemas/rows.js';
import type { Script } from '../run/observe.js';
import { inScratch } from '../run/transaction.js';
import { buildModel } from './aim/build-model.js';
import { witnessOf } from './dataset/script.js';
import type { Dataset } from './model/model.js';
import { runSearch, type Oracle } from './trials/run-search.js';
import { TrialRunner } from './trials/trial-runner.js';

/** Rows to look for, by what some queries return on them. */
export interface RowsSought<Evidence> {
  /** Statements whose tables and conditions the rows should reach. */
  aimAt: string[];
  queries: string[];
  /** What the queries' results show, or null when it is not what is sought. */
  judge(results: Result[]): Evidence | null;
  /** Zero for evidence that ends the search. For a higher rank it goes on a while. */
  rank?(evidence: Evidence): number;
}

export interface RowsFound<Evidence> {
  found: { witness: Witness; evidence: Evidence } | null;
  trials: number;
  cutShort: boolean;
}

/** Looks for a small valid database on which `judge` is satisfied, in whichever order its rows are stored. */
export async function findRows<Evidence>(
  testbed: Testbed,
  { aimAt, queries, judge, rank }: RowsSought<Evidence>,
  options: { trials: number; deadline?: number },
): Promise<RowsFound<Evidence>> {
  const script: Script<{ evidence: Evidence | null; sizes: string | null }> = {
    steps: queries.map((sql) => ({ sql })),
    read(results) {
      if (results.some((result) => result instanceof SqlError)) return { evidence: null, sizes: null };
      const ran = results as Result[];
      return { evidence: judge(ran), sizes: ran.map(({ rows }) => Math.min(rows.length, 4)).join() };
    },
  };
  const { found, ...tally } = await testbed.withSchema((clone) =>
    inScratch(clone, undefined, async () => {
      const model = await buildModel(clone, testbed.catalog, { statements: aimAt.map((sql) => ({ sql })) });
      const runner = await TrialRunner.open(clone, model);
      const oracle: Oracle<Evidence> = {
        rank,
        scan: async (datasets) =>
          (await runner.run(datasets, () => script)).map((seen) => ({
            feature: seen?.sizes ?? null,
            isSuspect: Boolean(seen?.evidence),
          })),
        async confirm(dataset) {
          const backwards: Dataset = { ...dataset, rows: dataset.rows.toReversed() };
          const [first, second] = await runner.run([dataset, backwards], () => script);
          return second?.evidence === null ? null : (first?.evidence ?? null);
        },
      };
      const end = await runSearch(model, oracle, { ...options, seed: testbed.seed });
      return { ...end, found: end.found && witnessOf(model, end.found.dataset) };
    }),
  );
  if (!found) return { ...tally, found };
  // The witness's own text must show it again.
  const [loaded, ...results] = await testbed.withFresh(null, (clone) =>
    clone.batch([{ sql: found.sql || 'SELECT 1' }, ...script.steps]),
  );
  const { evidence } = script.read(results);
  return { ...tally, found: loaded instanceof SqlError || evidence === null ? null : { witness: found, evidence } };
}

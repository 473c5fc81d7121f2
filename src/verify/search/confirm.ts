import { SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import { judge, type Difference } from '../diff/judge.js';
import type { CompareOptions } from '../run/pair.js';
import { setSequences } from '../run/effects.js';
import { observe } from '../run/observe.js';
import type { PreparedPair } from '../run/prepare-pair.js';
import { checkpoint, inScratch } from '../run/transaction.js';
import type { SearchResult } from './find-difference.js';
import { forSearch } from './pair-trials.js';

/** Loads the witness's own text into a new clone, and runs the two statements there as their author wrote them. */
export function confirmOnFreshClone(
  testbed: Testbed,
  pair: PreparedPair,
  { witness, values, difference }: NonNullable<SearchResult['found']>,
  { timeZone }: CompareOptions,
): Promise<Difference | null> {
  return testbed.withFresh(null, (clone) =>
    inScratch(clone, timeZone, async () => {
      const { effects } = forSearch(pair);
      const { set, back } = checkpoint(clone, 'side');
      const { can, checkDeferred } = clone.dialect;
      const load = [witness.sql, ...checkDeferred.map((sql) => `${sql};`), ...set].join('\n') || 'SELECT 1';
      const mustReload = effects !== null || pair.migration.length > 0 || difference.kind === 'error';
      const undo = can.savepoints ? [back, ...setSequences(effects?.sequences ?? [])] : mustReload ? [back, load] : [];
      const { steps, read } = observe(pair, values, { undo, tieBreaks: true });
      const [loaded, ...results] = await clone.batch([{ sql: load }, ...steps]);
      const observation = loaded instanceof SqlError ? loaded : read(results);
      const judgement = observation instanceof SqlError ? null : judge(pair, observation);
      return judgement?.verdict === 'different' ? judgement : null;
    }),
  );
}

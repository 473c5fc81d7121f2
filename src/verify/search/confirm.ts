import { SqlError, type Clone } from '../../clone-provisioning/engine.js';
import { judge, type Difference } from '../diff/judge.js';
import { setSequences } from '../run/effects.js';
import { observe, REPEATS_FOR_NOISE } from '../run/observe.js';
import { inSettings, type PreparedPair } from '../run/prepare-pair.js';
import { checkpoint } from '../run/transaction.js';
import type { SearchResult } from './find-difference.js';
import { forSearch } from './pair-trials.js';

/** Loads the witness's own text, and runs the two statements as their author wrote them. The clone should be a new one. */
export function confirmOn(
  clone: Clone,
  pair: PreparedPair,
  { witness, values, difference }: NonNullable<SearchResult['found']>,
): Promise<Difference | null> {
  return inSettings(clone, pair, async () => {
    const { effects } = forSearch(pair);
    const { set, back } = checkpoint(clone, 'side');
    const { can, checkDeferred } = clone.dialect;
    const load = [witness.sql, ...checkDeferred.map((sql) => `${sql};`), ...set].join('\n') || 'SELECT 1';
    const mustReload = effects !== null || pair.migration.length > 0 || difference.kind === 'error';
    const undo = can.savepoints ? [back, ...setSequences(effects?.sequences ?? [])] : mustReload ? [back, load] : [];
    const repeats = effects?.noise.isExpected ? REPEATS_FOR_NOISE : 0;
    const { steps, read } = observe(pair, values, { undo, tieBreaks: true, repeats });
    const [loaded, ...results] = await clone.batch([{ sql: load }, ...steps]);
    const observation = loaded instanceof SqlError ? loaded : read(results);
    const judgement = observation instanceof SqlError ? null : judge(pair, observation);
    return judgement?.verdict === 'different' ? judgement : null;
  });
}

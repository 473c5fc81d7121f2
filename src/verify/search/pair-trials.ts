import type { Clone } from '../../clone-provisioning/engine.js';
import type { Cell, Witness } from '../../schemas/rows.js';
import type { Catalog } from '../../sql/catalog.js';
import type { CompareOptions } from '../run/pair.js';
import { setSequences } from '../run/effects.js';
import { guardRecursion } from '../run/recursion-guard.js';
import type { PreparedSide, PreparedPair } from '../run/prepare-pair.js';
import { inScratch } from '../run/transaction.js';
import { buildModel, type Aim } from './aim/build-model.js';
import { witnessOf } from './dataset/script.js';
import { TrialRunner } from './trials/trial-runner.js';
import type { Dataset, Model } from './model/model.js';

/** Ids handed out during a trial start here, clear of those in the datasets. */
const FIRST_NEW_ID = 5001n;

export const valuesOf = ({ params }: Dataset): Cell[] => params.map((value) => value ?? null);

/** A side's values by the author's numbers. One that the statement skips is null. */
function asWritten({ params, slots }: PreparedSide, values: Cell[]): Cell[] {
  const length = params.at(-1)?.number ?? 0;
  return Array.from(
    { length },
    (_, i) => values[slots[params.findIndex(({ number }) => number === i + 1)] ?? -1] ?? null,
  );
}

/** Triggers take ids while a dataset loads. Those must be the same each time, and below the ones that a trial takes. */
function beforeLoad({ effects }: PreparedPair, { tables }: Model): string[] {
  const moved = tables.some(({ table }) => table.triggers.length > 0) ? (effects?.sequences ?? []) : [];
  return setSequences(
    moved.filter(({ next }) => next === FIRST_NEW_ID).map((one) => ({ ...one, next: FIRST_NEW_ID / 2n })),
  );
}

export function pairWitness(pair: PreparedPair, model: Model, dataset: Dataset): Witness {
  const witness = witnessOf(model, dataset, beforeLoad(pair, model), setSequences(pair.effects?.sequences ?? []));
  const [params = [], after = []] = [pair.before, pair.after].map((side) => asWritten(side, valuesOf(dataset)));
  const { migration } = pair;
  return {
    ...witness,
    ...(migration.length > 0 && { migration }),
    params,
    ...(JSON.stringify(params) !== JSON.stringify(after) && { params_after: after }),
  };
}

function aimOf(
  { before, after, slotTypes, effects, fixedParams }: PreparedPair,
  { protectedColumns }: CompareOptions,
): Aim {
  // Of two types for one value, the one that takes fewer texts.
  const paramTypes = slotTypes.map(
    (types) => types.find((type) => !/^(text|varchar|numeric|float8)$/.test(type)) ?? types[0] ?? 'text',
  );
  const statements = [before, after];
  return { statements, paramTypes, fixedParams, tables: effects?.tables.slice(0, 12), protectedColumns };
}

/** The pair as the search runs it: safe from endless recursion, and with its sequences clear of the datasets' ids. */
export function forSearch(pair: PreparedPair): PreparedPair {
  const sequences = pair.effects?.sequences.map((one) => ({
    ...one,
    next: one.next < FIRST_NEW_ID && one.max > FIRST_NEW_ID * 2n ? FIRST_NEW_ID : one.next,
  }));
  return guardRecursion({ ...pair, effects: pair.effects && { ...pair.effects, sequences: sequences ?? [] } });
}

/** Runs `use` with a runner for the pair, and leaves the clone as it was. */
export async function withTrials<T>(
  clone: Clone,
  catalog: Catalog,
  original: PreparedPair,
  options: CompareOptions,
  use: (runner: TrialRunner, pair: PreparedPair) => Promise<T>,
): Promise<T> {
  const pair = forSearch(original);
  try {
    return await inScratch(clone, options.timeZone, async () => {
      const model = await buildModel(clone, catalog, aimOf(pair, options));
      return use(await TrialRunner.open(clone, model, beforeLoad(pair, model), pair.effects !== null), pair);
    });
  } finally {
    const restore = setSequences(original.effects?.sequences ?? []);
    if (restore.length) await clone.batch(restore.map((sql) => ({ sql })));
  }
}

import type { Clone } from '../../clone-provisioning/engine.js';
import type { Cell, Witness } from '../../schemas/rows.js';
import type { Catalog, UnvalidatedConstraint } from '../../sql/catalog.js';
import type { CompareOptions } from '../run/pair.js';
import { setSequences } from '../run/effects.js';
import { guardRecursion } from '../run/recursion-guard.js';
import { inSettings, type PreparedSide, type PreparedPair } from '../run/prepare-pair.js';
import { runAll } from '../run/transaction.js';
import { buildModel, type Aim } from './aim/build-model.js';
import { witnessOf } from './dataset/script.js';
import { withoutConstraints } from './unvalidated.js';
import { TrialRunner } from './trials/trial-runner.js';
import type { Dataset, Model } from './model/model.js';
import { ownSyntax } from '../../sql/syntax.js';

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

/** It holds no settings yet: whether it needs them is seen when it is confirmed. */
export function pairWitness(pair: PreparedPair, model: Model, dataset: Dataset): Witness {
  const witness = witnessOf(model, dataset, beforeLoad(pair, model), setSequences(pair.effects?.sequences ?? []));
  const [params = [], after = []] = [pair.before, pair.after].map((side) => asWritten(side, valuesOf(dataset)));
  const { migration } = pair;
  const { paramLiteral } = ownSyntax() ?? {};
  const literalsOf = (side: PreparedSide, values: Cell[]): string[] =>
    values.map(
      (value, i) => paramLiteral?.(value, side.params.find(({ number }) => number === i + 1)?.type ?? '') ?? '',
    );
  return {
    ...witness,
    ...(migration.length > 0 && { migration }),
    params,
    ...(paramLiteral && { literals: [literalsOf(pair.before, params), literalsOf(pair.after, after)] }),
    ...(JSON.stringify(params) !== JSON.stringify(after) && { params_after: after }),
  };
}

function aimOf(
  { before, after, slotTypes, effects, fixedParams, afterCatalog, aimAt, collation }: PreparedPair,
  { protectedColumns }: CompareOptions,
): Aim {
  // Of two types for one value, the one that takes fewer texts.
  const paramTypes = slotTypes.map(
    (types) =>
      ['int2', 'int4'].find((type) => types.includes(type)) ??
      types.find((type) => !/^(text|varchar|numeric|float8)$/.test(type)) ??
      types[0] ??
      'text',
  );
  const further = aimAt.map((sql) => ({ sql, slots: before.slots, catalog: afterCatalog }));
  return {
    statements: [before, { ...after, catalog: afterCatalog }, ...further],
    isPair: true,
    paramTypes,
    fixedParams,
    tables: effects?.tables.slice(0, 12),
    protectedColumns,
    collation: collation?.sqlName,
  };
}

/** The pair as the search runs it: safe from endless recursion, and with its sequences clear of the datasets' ids. */
export function forSearch(pair: PreparedPair): PreparedPair {
  const sequences = pair.effects?.sequences.map((one) => ({
    ...one,
    next: one.next < FIRST_NEW_ID && one.max > FIRST_NEW_ID * 2n ? FIRST_NEW_ID : one.next,
  }));
  return guardRecursion({ ...pair, effects: pair.effects && { ...pair.effects, sequences: sequences ?? [] } });
}

/** Runs `use` with a runner for the pair, and leaves the clone as it was. The rows need not meet `lifted`. */
export async function withTrials<T>(
  clone: Clone,
  catalog: Catalog,
  original: PreparedPair,
  { lifted = [], ...options }: CompareOptions & { lifted?: UnvalidatedConstraint[] },
  use: (runner: TrialRunner, pair: PreparedPair) => Promise<T>,
): Promise<T> {
  const pair = forSearch(original);
  try {
    return await inSettings(clone, pair, async () => {
      await runAll(
        clone,
        lifted.map(({ drop }) => drop),
      );
      const model = await buildModel(clone, withoutConstraints(catalog, lifted), aimOf(pair, options));
      // What is written after the load has to meet them.
      const isWritten = lifted.length > 0 && (pair.effects !== null || pair.migration.length > 0);
      const ending = isWritten ? [...clone.dialect.checkDeferred, ...lifted.map(({ add }) => add)] : [];
      return use(await TrialRunner.open(clone, model, beforeLoad(pair, model), pair.effects !== null, ending), pair);
    });
  } finally {
    const restore = setSequences(original.effects?.sequences ?? []);
    if (restore.length) await clone.batch(restore.map((sql) => ({ sql })));
  }
}

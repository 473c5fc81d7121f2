import { withSeries } from '../dataset/series.js';
import { rowCount } from '../model/row-count.js';
import type { Dataset, Model } from '../model/model.js';
import type { DatasetGenerator } from './generator.js';

/** The ordinary trials grow groups of up to this many rows often enough. */
const MIN_SIZE = 30;
export const MAX_SIZE = 100_000;
const [STARTS, BASES] = [16, 3];
/** For each size: at least so many tries, and more while they load no more than so many rows. */
const [MIN_TRIES, MAX_TRIES, MAX_ROWS] = [2, 16, 50_000];
const MAX_SIZES = 3;

function* grown(model: Model, bases: Dataset[], size: number): Generator<Dataset> {
  const limits =
    model.fixedParams.length > 0
      ? []
      : model.params.filter(({ pool }) => pool.hints.some(({ literals }) => literals.includes(String(size))));
  for (const count of [size, size - 1])
    for (const base of bases)
      for (const [at, { table }] of base.rows.entries())
        for (const differs of table.isNamed ? [true, false] : []) {
          const dataset = withSeries(model, base, at, count, differs);
          for (const { index } of limits) dataset.params[index] = String(size + 1);
          yield dataset;
        }
}

/** Datasets just large enough for each LIMIT or count that changed. `getSomewhere` tells which small ones to grow. */
export async function* atScale(
  model: Model,
  generator: DatasetGenerator,
  getSomewhere: (datasets: Dataset[]) => Promise<boolean[]>,
): AsyncGenerator<Dataset> {
  const sizes = model.changedSizes.filter((size) => size >= MIN_SIZE && size <= MAX_SIZE).slice(0, MAX_SIZES);
  if (sizes.length === 0) return;
  const starts = Array.from({ length: STARTS }, () => generator.plain()).sort((a, b) => a.rows.length - b.rows.length);
  const good = await getSomewhere(starts);
  const bases = good.includes(true) ? starts.filter((_, i) => good[i]) : starts;
  const spread = bases.filter((_, i) => i % Math.ceil(bases.length / BASES) === 0);
  for (const size of sizes) {
    let [tries, rows] = [0, 0];
    for (const dataset of grown(model, good.includes(true) ? spread : spread.slice(-1), size)) {
      rows += rowCount(dataset.rows);
      if (++tries > MAX_TRIES || (tries > MIN_TRIES && rows > MAX_ROWS)) break;
      yield dataset;
    }
  }
}

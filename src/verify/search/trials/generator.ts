import { complete } from '../dataset/complete.js';
import { addChain, addGoal, copyGroup, mutate, namedRow, nearCopy, replicate, resizeKind } from '../dataset/mutate.js';
import { Picker, randomStyle } from '../dataset/picker.js';
import { copyDataset } from '../dataset/rows.js';
import type { Dataset, Model } from '../model/model.js';
import { Random } from '../model/random.js';

const MAX_KEPT = 300;
const MAX_KEPT_ROWS = 60;
/** Large datasets are made so seldom that they add about this many rows to the average trial. */
const ROWS_FOR_SIZE = 7;

/** Makes the databases to try: new ones aimed at the statements, and changes to those that got somewhere. */
export class DatasetGenerator {
  private readonly random: Random;
  private readonly kept = new Map<string, Dataset>();
  private features: string[] = [];
  private made = 0;

  constructor(
    private readonly model: Model,
    seed: number,
  ) {
    this.random = new Random(seed);
  }

  /** Remembers a dataset by what it showed. A later one with the same feature now and then takes its place. */
  keep(dataset: Dataset, feature: string): void {
    const isNew = !this.kept.has(feature);
    if (dataset.rows.length > MAX_KEPT_ROWS || (!isNew && this.random.chance(0.8))) return;
    if (isNew && this.features.length >= MAX_KEPT)
      this.kept.delete(this.features.splice(this.random.below(MAX_KEPT), 1)[0] ?? '');
    if (isNew) this.features.push(feature);
    this.kept.set(feature, dataset);
  }

  next(mixesTenants: boolean): Dataset {
    const { model, random } = this;
    const number = this.made++;
    const parent = this.features.length && random.chance(0.45) ? this.kept.get(random.pick(this.features)) : undefined;
    const dataset = parent ? copyDataset(parent) : { rows: [], params: [...model.fixedParams] };
    const picker = new Picker(model, dataset, random, randomStyle(model, random, mixesTenants));
    if (!parent && number > 0) this.addGoals(picker, number);
    complete(picker);
    const small = model.sizes.filter((size) => size < MAX_KEPT_ROWS);
    // A dataset that got past one count is the best start for meeting another exactly.
    if (parent && parent.rows.length > 5 && small.length > 0 && random.chance(0.3)) {
      this.change(picker, () => resizeKind(picker, this.copiesFor(random.pick(small)) + 1));
      return dataset;
    }
    const changes = parent ? random.pick([1, 1, 2, 3]) : number < 6 ? 0 : random.pick([0, 1, 1, 2, 4]);
    for (let i = 0; i < changes; i++) this.change(picker, mutate);
    const size = model.sizes.length && number > 12 ? random.pick(model.sizes) : 0;
    if (size && random.chance(Math.min(0.4, ROWS_FOR_SIZE / size))) this.grow(picker, size);
    return dataset;
  }

  /** The rows of one goal, with usual values and nothing made to miss. */
  plain(): Dataset {
    const { model, random } = this;
    const style = { ...randomStyle(model, random, false), isOdd: false, nulls: 0, plain: 0.85 };
    const picker = new Picker(model, { rows: [], params: [...model.fixedParams] }, random, style);
    const goal = random.pick(model.goals.length > 1 ? model.goals.slice(0, -1) : model.goals);
    this.change(picker, () => addGoal(picker, goal, { reuse: 0, miss: 0 }));
    return picker.dataset;
  }

  /** A copy of a dataset after one or two edits, with its rows kept to their tenants. */
  changed(parent: Dataset, edit: (picker: Picker) => unknown = mutate): Dataset {
    const { model, random } = this;
    const picker = new Picker(model, copyDataset(parent), random, randomStyle(model, random, false));
    for (let left = random.pick([1, 1, 2]); left > 0; left--) this.change(picker, edit);
    return picker.dataset;
  }

  private change(picker: Picker, edit: (picker: Picker) => unknown): void {
    edit(picker);
    this.model.fixedParams.forEach((value, i) => (picker.dataset.params[i] = value));
    complete(picker);
  }

  private addGoals(picker: Picker, number: number): void {
    const { model, random } = this;
    const count = number < 10 ? 1 : random.pick([1, 1, 2, 2, 3, 4]);
    const reuse = random.pick([0, 0.3, 0.5, 0.8]);
    for (let i = 0; i < count; i++) {
      // The last goal is the loose one, which is the least likely to reach a row.
      const aimed = model.goals.length > 1 && random.chance(0.85) ? model.goals.slice(0, -1) : model.goals;
      addGoal(picker, random.pick(aimed), { reuse, miss: i === 0 ? 0.3 : 0.5 });
    }
  }

  /** How many copies of a row make a group of about `size`. */
  private copiesFor(size: number): number {
    return Math.max(1, size + this.random.pick([-2, -1, -1, -1, -1, 0, 0, 0, 1]));
  }

  /** Makes a group of about `size` rows: alike, of two kinds, or one of several such groups. */
  private grow(picker: Picker, size: number): void {
    const { model, random } = this;
    const seed = namedRow(picker);
    const small = model.sizes.filter((one) => one <= 30);
    const second = this.copiesFor(random.pick([...small, ...small, 2, 3]));
    const shape =
      model.circles < 1 && random.chance(0.6) ? 'chain' : random.pick(['alike', 'alike', 'mixed', 'mixed', 'nested']);
    if (shape === 'chain') return this.change(picker, () => addChain(picker, this.copiesFor(size), seed));
    if (shape === 'mixed' && random.chance(0.25)) {
      // Made last, the odd row sorts after the others, where a LIMIT cuts it off.
      this.change(picker, () => replicate(picker, size - 1, seed, 0));
      return this.change(picker, () => nearCopy(picker, seed));
    }
    const odd = shape === 'mixed' ? nearCopy(picker, seed) : undefined;
    if (odd) complete(picker);
    if (odd && model.shares.length > 0 && random.chance(0.5)) {
      const part = Math.min(size - 1, Math.max(1, Math.round(size * random.pick(model.shares))));
      this.change(picker, () => replicate(picker, size - part - 1, seed));
      return this.change(picker, () => replicate(picker, part - 1, odd));
    }
    const isSingle = random.chance(0.4);
    this.change(picker, () => replicate(picker, this.copiesFor(size) - Number(Boolean(odd) && isSingle), seed));
    if (odd && !isSingle) this.change(picker, () => replicate(picker, second, odd));
    if (shape === 'nested' && size * second <= 150) this.change(picker, () => copyGroup(picker, second));
    if (shape === 'alike' && random.chance(0.3)) this.change(picker, mutate);
  }
}

import type { Dataset, Field, Model, Pool, Value } from '../model/model.js';
import type { Random } from '../model/random.js';
import { arrayElements } from '../values/value.js';

/** The settings of one trial. Varying them between trials reaches more than any one mix does. */
export interface Style {
  nulls: number;
  /** How often a value that is already in the dataset is taken again, which makes matches, ties and duplicates. */
  repeats: number;
  plain: number;
  /** Whether values are often rare ones, or ones that raise an error. */
  isOdd: boolean;
  /** Whether a partial or expression index is taken to make its columns unique. */
  keepsSoftKeys: boolean;
  /** Whether rows go without the parents that only some partitions demand. */
  allowsOrphans: boolean;
  mixesTenants: boolean;
  allowsCircles: boolean;
  /** The length of every array parameter, as a bulk write by `unnest` needs; 0 for any. */
  arrayLength: number;
}

export function randomStyle(
  { circles, params, tables, oddShare }: Model,
  random: Random,
  mixesTenants: boolean,
): Style {
  const hasParallelArrays = params.filter(({ type }) => type.isArray).length > 1;
  return {
    nulls: random.pick([0, 0.05, 0.15, 0.35]),
    repeats: random.pick([0.1, 0.4, 0.6, 0.9]),
    plain: random.pick([0.1, 0.5, 0.85]),
    isOdd: oddShare > 0 && random.chance(oddShare),
    keepsSoftKeys: random.chance(0.75),
    allowsOrphans: tables.some(({ links }) => links.some(({ isPartial }) => isPartial)) && random.chance(0.15),
    allowsCircles: random.chance(circles),
    arrayLength: hasParallelArrays ? random.pick([0, 1, 1, 2, 2]) : 0,
    mixesTenants,
  };
}

/** Values that every test treats alike. */
type Kind = Record<'usual' | 'rare', Value[]>;

const sorted = new WeakMap<Value[], Kind[]>();

/** A field's values by kind, without NULL. Those that raise errors are left out unless nothing else is left. */
function kindsIn(field: Field, domain: Value[], withErrors: boolean): Kind[] {
  const known = withErrors ? undefined : sorted.get(domain);
  if (known) return known;
  const kinds = new Map<number, Kind>();
  for (const value of domain) {
    const number = field.kinds.get(value) ?? 0;
    if (value === null || (number < 0 && !withErrors)) continue;
    const kind = kinds.get(number) ?? { usual: [], rare: [] };
    kinds.set(number, kind);
    kind[field.rare.has(value) ? 'rare' : 'usual'].push(value);
  }
  const found = kinds.size || withErrors ? [...kinds.values()] : kindsIn(field, domain, true);
  if (!withErrors) sorted.set(domain, found);
  return found;
}

function ofLength(arrays: Value[], length: number): Value[] {
  const fitting = arrays.filter((one) => one !== null && !one.includes('NULL') && arrayElements(one).length === length);
  return fitting.length > 0 ? fitting : arrays;
}

/** Chooses values for one dataset. */
export class Picker {
  private readonly seen = new Map<Pool, Value[]>();

  constructor(
    readonly model: Model,
    readonly dataset: Dataset,
    readonly random: Random,
    readonly style: Style,
  ) {
    for (const { table, cells } of dataset.rows) for (const field of table.fields) this.note(field, cells[field.index]);
    for (const field of model.params) this.note(field, dataset.params[field.index]);
  }

  note({ pool }: Field, value: Value | undefined): void {
    if (value != null && !this.seen.get(pool)?.push(value)) this.seen.set(pool, [value]);
  }

  /** One of `open`. Every kind of value is as likely as any other, so a narrow gap between two tests is soon met. */
  pick(field: Field, open: Value[] = field.values, mayBeNull = field.nullable): Value {
    const { random, style } = this;
    const isParallel = style.arrayLength > 0 && field.type.isArray && !field.column;
    const domain = isParallel ? ofLength(open, style.arrayLength) : open;
    // Applications rarely pass NULL, unless the statement asks about it; the solver sees to that.
    if (mayBeNull && random.chance(field.column ? style.nulls : style.nulls / 8)) return null;
    const seen = this.seen.get(field.pool);
    const again = seen && random.chance(style.repeats) ? random.pick(seen) : null;
    if (again !== null && domain.includes(again)) return again;
    const favoured = field.favoured.length > 0 && random.chance(0.1) ? random.pick(field.favoured) : null;
    if (favoured !== null && domain.includes(favoured)) return favoured;
    const kinds = kindsIn(field, domain, random.chance(style.isOdd ? 0.4 : 0.02));
    if (kinds.length === 0) return null;
    const { usual, rare } = random.pick(kinds);
    const isRare = usual.length === 0 || (style.isOdd && rare.length > 0 && random.chance(0.7));
    const value = isRare
      ? random.pick(rare)
      : random.chance(style.plain)
        ? random.pickEarly(usual)
        : random.pick(usual);
    this.note(field, value);
    return value;
  }
}

import type { Draft, Field, Model, Pool, Value } from '../model.js';
import type { Random } from '../random.js';

/** The leanings of one trial. Varying them between trials reaches more than any one mix does. */
export interface Style {
  nulls: number;
  /** How often a value that is already in the draft is taken again, which makes matches, ties and duplicates. */
  repeats: number;
  plain: number;
  /** Whether a partial or expression index is taken to make its columns unique. */
  keepsSoftKeys: boolean;
  mixesTenants: boolean;
  allowsCircles: boolean;
}

export function randomStyle({ circles }: Model, random: Random, mixesTenants: boolean): Style {
  return {
    nulls: random.pick([0, 0.05, 0.15, 0.35]),
    repeats: random.pick([0.1, 0.4, 0.6, 0.9]),
    plain: random.pick([0.1, 0.5, 0.85]),
    keepsSoftKeys: random.chance(0.75),
    allowsCircles: random.chance(circles),
    mixesTenants,
  };
}

const sorted = new WeakMap<Value[], Value[][]>();

/** A field's values by kind, without NULL. Those that raise errors are left out unless nothing else is left. */
function kindsIn(field: Field, domain: Value[], withErrors: boolean): Value[][] {
  const known = withErrors ? undefined : sorted.get(domain);
  if (known) return known;
  const kinds = new Map<number, Value[]>();
  for (const value of domain) {
    const kind = field.kinds.get(value) ?? 0;
    if (value !== null && (kind >= 0 || withErrors) && !kinds.get(kind)?.push(value)) kinds.set(kind, [value]);
  }
  const found = kinds.size || withErrors ? [...kinds.values()] : kindsIn(field, domain, true);
  if (!withErrors) sorted.set(domain, found);
  return found;
}

/** Chooses values for one draft. */
export class Picker {
  private readonly seen = new Map<Pool, Value[]>();

  constructor(
    readonly model: Model,
    readonly draft: Draft,
    readonly random: Random,
    readonly style: Style,
  ) {
    for (const { table, cells } of draft.rows) for (const field of table.fields) this.note(field, cells[field.index]);
    for (const field of model.params) this.note(field, draft.params[field.index]);
  }

  note({ pool }: Field, value: Value | undefined): void {
    if (value != null && !this.seen.get(pool)?.push(value)) this.seen.set(pool, [value]);
  }

  /** One of `domain`. Every kind of value is as likely as any other, so a narrow gap between two tests is soon hit. */
  pick(field: Field, domain: Value[] = field.values, mayBeNull = field.nullable): Value {
    const { random, style } = this;
    // Applications rarely pass NULL, unless the statement asks about it; the solver sees to that.
    if (mayBeNull && random.chance(field.column ? style.nulls : style.nulls / 8)) return null;
    const seen = this.seen.get(field.pool);
    const again = seen && random.chance(style.repeats) ? random.pick(seen) : null;
    if (again !== null && domain.includes(again)) return again;
    const kinds = kindsIn(field, domain, random.chance(0.02));
    if (kinds.length === 0) return null;
    const kind = random.pick(kinds);
    const value = random.chance(style.plain) ? random.pickEarly(kind) : random.pick(kind);
    this.note(field, value);
    return value;
  }
}

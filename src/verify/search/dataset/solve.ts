import type { DatasetRow, Field, Formula, Leaf, Value } from '../model/model.js';
import type { Picker } from './picker.js';
import { isKeyAlone } from './rows.js';

/** Cells that must be equal, and the values still open to them. */
interface Variable {
  places: { cells: (Value | undefined)[]; field: Field; row: DatasetRow | undefined }[];
  domain: Value[];
}

type Test = Extract<Formula, { kind: 'test' }>;

const OPPOSITE: Record<string, string> = { t: 'f', f: 't', n: 'n' };
const TUPLE_TRIES = 24;

const fullDomains = new WeakMap<Field, Value[]>();

function fullDomain(field: Field): Value[] {
  if (!fullDomains.has(field)) fullDomains.set(field, field.nullable ? [...field.values, null] : field.values);
  return fullDomains.get(field) ?? [];
}

/** Most trials narrow the same lists in the same ways, so each result is kept, by its list and what narrowed it. */
const narrowed = new WeakMap<Value[], WeakMap<object, Map<string, Value[]>>>();

function filtered(domain: Value[], by: object, how: string, makeTest: () => (value: Value) => boolean): Value[] {
  if (domain.length === 1) return domain.filter(makeTest());
  const ways = narrowed.get(domain) ?? new WeakMap<object, Map<string, Value[]>>();
  const results = ways.get(by) ?? new Map<string, Value[]>();
  if (!results.has(how)) narrowed.set(domain, ways.set(by, results.set(how, domain.filter(makeTest()))));
  return results.get(how) ?? [];
}

/**
 * Gives the cells of some rows values under which a formula is likely to hold. It narrows the values open to each
 * cell, never goes back, and passes over what it can't meet: a miss is just another trial.
 */
export class Solver {
  /** The instances that the formula calls for. */
  readonly present = new Set<number>();
  /** False once something could not be met. */
  isMet = true;
  private readonly variables = new Map<object, Map<Field, Variable>>();
  private readonly joint: [Test, string][] = [];
  private readonly apart: [Leaf, Leaf][] = [];

  /** `missed` is the one part to get wrong, for a row that just misses. */
  constructor(
    private readonly picker: Picker,
    private readonly rows: DatasetRow[],
    private readonly missed?: Formula,
  ) {}

  /** `accept` holds the truths that will do, such as `tn` for a CHECK. */
  require(formula: Formula, wanted: string): void {
    const { random } = this.picker;
    const accept = formula !== this.missed ? wanted : wanted.includes('t') ? 'fn' : 't';
    switch (formula.kind) {
      case 'all':
      case 'any':
        return this.requireParts(formula.kind, formula.parts, accept);
      case 'one':
        return this.require(random.pick(formula.parts), accept);
      case 'not':
        return this.require(formula.part, [...accept].map((truth) => OPPOSITE[truth]).join(''));
      case 'maybe':
        return random.chance(0.75) ? this.require(formula.part, 't') : undefined;
      case 'either':
        return random.chance(0.75) ? this.require(formula.part, random.chance(0.6) ? 't' : 'fn') : undefined;
      case 'row':
        return void (accept.includes('t') && this.present.add(formula.instance));
      case 'equal':
        return this.requireEqual(formula.left, formula.right, accept);
      case 'test':
        return formula.leaves.length === 1
          ? this.requireTest(formula, accept)
          : void this.joint.push([formula, accept]);
    }
  }

  private requireParts(kind: 'all' | 'any', parts: Formula[], accept: string): void {
    const { random } = this.picker;
    const holds = accept.includes('t');
    if (holds === (kind === 'all')) return parts.forEach((part) => this.require(part, accept));
    // One part decides. The others mostly lean the opposite way, so that it alone does.
    const deciders = parts.filter(canDecide);
    const decider = deciders.length ? random.pick(deciders) : undefined;
    if (decider) this.require(decider, accept);
    const wasMet = this.isMet;
    const leans = kind === 'all' || random.chance(0.5);
    for (const part of parts) if (part !== decider && leans) this.require(part, holds ? 'fn' : 't');
    this.isMet = wasMet;
  }

  private variable({ instance, field }: Leaf): Variable {
    const row = this.rows[instance];
    const cells = row?.cells ?? this.picker.dataset.params;
    const own = this.variables.get(cells) ?? new Map<Field, Variable>();
    const fixed = cells[field.index];
    const found = own.get(field) ?? {
      places: [{ cells, field, row }],
      domain: fixed === undefined ? fullDomain(field) : [fixed],
    };
    this.variables.set(cells, own.set(field, found));
    return found;
  }

  private narrow(variable: Variable, domain: Value[]): boolean {
    if (domain.length) variable.domain = domain;
    else this.isMet = false;
    return domain.length > 0;
  }

  private requireTest({ grid, at, leaves: [leaf] }: Test, accept: string): void {
    const [field] = grid.fields;
    if (!leaf || !field || grid.groups.length === 0) return;
    const passes = (value: Value): boolean => {
      const kind = field.kinds.get(value);
      const truth = kind === undefined ? '?' : (grid.groups[kind < 0 ? -1 - kind : kind]?.truths[at] ?? '?');
      return truth === '?' || accept.includes(truth);
    };
    const variable = this.variable(leaf);
    this.narrow(
      variable,
      filtered(variable.domain, grid, `${at}${accept}`, () => passes),
    );
  }

  private requireEqual(left: Leaf, right: Leaf, accept: string): void {
    const { random } = this.picker;
    const [a, b] = [this.variable(left), this.variable(right)];
    const nullable = [a, b].filter(({ domain }) => domain.includes(null));
    if (accept.includes('n') && nullable.length && random.chance(0.3)) {
      for (const one of random.chance(0.3) ? nullable : [random.pick(nullable)]) one.domain = [null];
      return;
    }
    if (!accept.includes('t')) return void this.apart.push([left, right]);
    if (a === b) return;
    // A value that is already in a row need not be one of the field's own.
    const [small, large] = a.domain.length <= b.domain.length ? [a, b] : [b, a];
    const isOpen = large.domain === fullDomain(large.places[0]?.field as Field) && small.domain.length === 1;
    const shared = filtered(small.domain, large.domain, '', () => {
      const allowed = isOpen ? null : new Set(large.domain);
      return (value) => value !== null && (allowed?.has(value) ?? true);
    });
    if (!this.narrow(small, shared)) return;
    small.places.push(...large.places);
    for (const { cells, field } of large.places) this.variables.get(cells)?.set(field, small);
  }

  private requireJoint({ grid, at, leaves }: Test, accept: string): void {
    const { random, style } = this.picker;
    const variables = leaves.map((leaf) => this.variable(leaf));
    const domains = variables.map(({ domain }) => new Set(domain));
    const isOpen = (tuple: Value[]): boolean =>
      tuple.every((value, i) => domains[i]?.has(value) && value === tuple[variables.indexOf(variables[i] as Variable)]);
    for (const { truths, tuples } of random.shuffled(grid.groups)) {
      if (!accept.includes(truths[at] ?? '?')) continue;
      let tuple: Value[] | undefined;
      for (let tries = 0; tries < TUPLE_TRIES && !tuple; tries++) {
        const one = random.pick(tuples);
        if (isOpen(one) && (!one.includes(null) || random.chance(style.nulls))) tuple = one;
      }
      if (!tuple) {
        const open = tuples.filter(isOpen);
        tuple = open.length ? random.pick(open) : undefined;
      }
      if (tuple) return variables.forEach((variable, i) => (variable.domain = [tuple[i] ?? null]));
    }
    this.isMet &&= grid.groups.every(({ truths }) => truths[at] === '?');
  }

  /** Values that would make a new row a copy of another are mostly avoided. */
  private unusedKeys({ places, domain }: Variable): Value[] {
    const { dataset, random } = this.picker;
    const keyed = places.filter(({ row, field }) => row && isKeyAlone(row.table, field));
    if (keyed.length === 0 || random.chance(0.15)) return domain;
    const taken = new Set<Value | undefined>();
    for (const { row, field } of keyed)
      for (const rows of [row?.table.seeded ?? [], dataset.rows, this.rows])
        for (const { table, cells } of rows) if (table === row?.table) taken.add(cells[field.index]);
    if (!domain.some((value) => value !== null && taken.has(value))) return domain;
    const free = domain.filter((value) => value === null || !taken.has(value));
    return free.some((value) => value !== null) ? free : domain;
  }

  /** Writes the values into the rows and the parameters. */
  finish(): void {
    for (const [test, accept] of this.picker.random.shuffled(this.joint)) this.requireJoint(test, accept);
    const apart = this.apart.map((leaves) => leaves.map((leaf) => this.variable(leaf)));
    const variables = new Set<Variable>();
    for (const own of this.variables.values()) for (const variable of own.values()) variables.add(variable);
    for (const variable of [...variables].sort((a, b) => a.domain.length - b.domain.length)) {
      const { field } = this.picker.random.pick(variable.places);
      const domain = variable.domain.length > 1 ? this.unusedKeys(variable) : variable.domain;
      const value = domain.length === 1 ? (domain[0] ?? null) : this.picker.pick(field, domain, domain.includes(null));
      this.picker.note(field, value);
      for (const place of variable.places) place.cells[place.field.index] = value;
      for (const pair of apart)
        for (const other of pair.includes(variable) ? pair : [])
          if (other !== variable)
            this.narrow(
              other,
              other.domain.filter((candidate) => candidate !== value),
            );
    }
  }
}

function canDecide(formula: Formula): boolean {
  if ('parts' in formula) return formula.parts.some(canDecide);
  return formula.kind !== 'maybe' && formula.kind !== 'either';
}

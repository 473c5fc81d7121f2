import type { DatasetRow, Field, Key, Link, Value } from '../model/model.js';
import { vary } from '../values/vary.js';
import type { Picker } from './picker.js';
import { hasAll, isKeyAlone, keyText, parentOf, pointAt, rowsOf } from './rows.js';
import { Solver } from './solve.js';
import { alignTenants } from './tenants.js';

const PASSES = 5;
const CHECK_TRIES = 8;
/** From this depth on, a chain of parents is ended as soon as it can be. */
const MAX_DEPTH = 4;

/** Makes a dataset valid: it fills what is unset, and gives each row its parents and its own keys. */
class Completion {
  constructor(private readonly picker: Picker) {}

  run(): void {
    const { dataset, model, style } = this.picker;
    for (const field of model.params)
      if (dataset.params[field.index] === undefined) dataset.params[field.index] = this.picker.pick(field);
    this.mergeCopies();
    for (let pass = 0; pass < PASSES; pass++) {
      for (const row of dataset.rows) this.complete(row, 0);
      const moved = !style.mixesTenants && alignTenants(dataset);
      if (!this.mergeCopies() && !moved) break;
    }
    if (!style.allowsCircles) this.cutCircles();
  }

  private keysOf({ table }: DatasetRow): Key[] {
    return this.picker.style.keepsSoftKeys ? table.keys : table.keys.filter(({ isSoft }) => !isSoft);
  }

  /** Rows with one key are one row. */
  private mergeCopies(): boolean {
    const { dataset, model } = this.picker;
    const count = dataset.rows.length;
    const owners = new Map<Key, Map<string | null, DatasetRow>>();
    const isFirst = (row: DatasetRow): boolean => {
      const keys = this.keysOf(row);
      const texts = keys.map((key) => keyText(row, key));
      for (const [at, key] of keys.entries()) {
        const twin = texts[at] === null ? undefined : owners.get(key)?.get(texts[at] ?? null);
        if (twin && !twin.isDone) row.cells.forEach((cell, i) => twin.cells[i] === undefined && (twin.cells[i] = cell));
        if (twin) return false;
      }
      keys.forEach((key, at) =>
        owners.set(key, (owners.get(key) ?? new Map<string | null, DatasetRow>()).set(texts[at] ?? null, row)),
      );
      return true;
    };
    for (const table of model.tables)
      if (table.seeded.length && dataset.rows.some((row) => row.table === table)) table.seeded.forEach(isFirst);
    dataset.rows = dataset.rows.filter(isFirst);
    return dataset.rows.length < count;
  }

  private complete(row: DatasetRow, depth: number): void {
    const { links, fields } = row.table;
    if (row.isDone) return links.forEach((link) => this.attach(row, link, depth));
    row.isDone = true;
    this.meetChecks(row);
    const isLinked = (field: Field): boolean => links.some((link) => link.fields.includes(field));
    // Its own keys come first, so that a row in a circle can be its parent's parent.
    for (const field of fields) if (isKeyAlone(row.table, field) && !isLinked(field)) this.fill(row, field);
    for (const link of links) this.attach(row, link, depth);
    for (const field of fields) if (!isLinked(field)) this.fill(row, field);
  }

  private meetChecks(row: DatasetRow): void {
    const { random } = this.picker;
    const given = [...row.cells];
    for (let tries = 0; tries < CHECK_TRIES && row.table.checks.length; tries++) {
      const solver = new Solver(this.picker, [row]);
      for (const check of row.table.checks) solver.require(check, 'tn');
      solver.finish();
      if (solver.isMet || tries === CHECK_TRIES - 1) return;
      // After a few tries the values that the row came with are themselves in doubt.
      const isFreed = (i: number): boolean =>
        tries > 2 && row.table.fields[i]?.required === true && !this.isKeyPart(row, i) && random.chance(0.35);
      row.cells.splice(0, Infinity, ...given.map((cell, i) => (isFreed(i) ? undefined : cell)));
    }
  }

  private isKeyPart({ table }: DatasetRow, index: number): boolean {
    return [...table.keys, ...table.links].some(({ fields }) => fields.some((field) => field.index === index));
  }

  private collides(row: DatasetRow, field: Field): boolean {
    const others = rowsOf(this.picker.dataset, row.table);
    return this.keysOf(row).some(
      (key) =>
        key.fields.includes(field) &&
        keyText(row, key) !== null &&
        others.some(
          (other) => other !== row && key.fields.every(({ index }) => other.cells[index] === row.cells[index]),
        ),
    );
  }

  private fill(row: DatasetRow, field: Field, mustBeSet = false): void {
    if (row.cells[field.index] !== undefined || !(field.used || field.required || mustBeSet)) return;
    const plain = field.nullable && !mustBeSet ? null : (field.values[0] ?? null);
    row.cells[field.index] = field.used ? this.picker.pick(field, field.values, field.nullable && !mustBeSet) : plain;
    if (row.table.keys.length && this.collides(row, field)) row.cells[field.index] = this.unused(row, field);
  }

  private unused(row: DatasetRow, field: Field): Value {
    const taken = new Set(rowsOf(this.picker.dataset, row.table).map(({ cells }) => cells[field.index]));
    const free = field.values.filter((value) => !taken.has(value));
    if (free.length) return field.used ? this.picker.pick(field, free, false) : (free[0] ?? null);
    const [first = ''] = field.values;
    for (let step = taken.size; step <= taken.size * 2 && field.values.length; step++)
      if (!taken.has(vary(first, field, step, false))) return vary(first, field, step, false);
    return first;
  }

  /** Parents that agree with what the row already holds, its tenant included, and that leave its keys unique. */
  private possibleParents(row: DatasetRow, link: Link): DatasetRow[] {
    const { dataset, style } = this.picker;
    const pairs = link.fields.map((field, i): [Field, Field] => [field, link.parentFields[i] as Field]);
    const shared = style.mixesTenants ? pairs : [...pairs, ...link.tenants];
    const isKeyed = row.table.keys.some(({ fields }) => link.fields.some((field) => fields.includes(field)));
    const given = [...row.cells];
    return rowsOf(dataset, link.parent)
      .slice(-30)
      .filter((parent) => {
        const agrees = shared.every(
          ([own, theirs]) => given[own.index] == null || given[own.index] === parent.cells[theirs.index],
        );
        if (!agrees || !hasAll(parent, link.parentFields) || !isKeyed)
          return agrees && hasAll(parent, link.parentFields);
        pointAt(row, link, parent);
        const isUnique = !link.fields.some((field) => this.collides(row, field));
        for (const { index } of link.fields) row.cells[index] = given[index];
        return isUnique;
      });
  }

  private attach(row: DatasetRow, link: Link, depth: number): void {
    const { dataset, random, style } = this.picker;
    if (link.fields.some(({ index }) => row.cells[index] === null) || parentOf(dataset, row, link)) return;
    if (link.isPartial && style.allowsOrphans) return link.fields.forEach((field) => this.fill(row, field));
    const unset = link.fields.filter(({ index }) => row.cells[index] === undefined);
    const optional = unset.findLast(({ nullable }) => nullable);
    if (
      optional &&
      (!optional.used || depth >= MAX_DEPTH || random.chance(row.table === link.parent || depth ? 0.5 : style.nulls))
    ) {
      row.cells[optional.index] = null;
      for (const field of unset)
        if (!row.table.links.some((other) => other !== link && other.fields.includes(field))) this.fill(row, field);
      return;
    }
    const candidates = unset.length ? this.possibleParents(row, link) : [];
    const matters = unset.some(({ used }) => used) && depth < MAX_DEPTH;
    const parent =
      candidates.length && (!matters || random.chance(0.65))
        ? random.pick(candidates)
        : this.newParent(row, link, depth);
    pointAt(row, link, parent);
    for (const [own, theirs] of style.mixesTenants ? [] : link.tenants)
      if (row.cells[own.index] === undefined && parent.cells[theirs.index] != null)
        row.cells[own.index] = parent.cells[theirs.index];
  }

  private newParent(row: DatasetRow, link: Link, depth: number): DatasetRow {
    const parent: DatasetRow = { table: link.parent, cells: [] };
    link.parentFields.forEach(({ index }, i) => (parent.cells[index] = row.cells[link.fields[i]?.index ?? -1]));
    for (const [own, theirs] of this.picker.style.mixesTenants ? [] : link.tenants)
      parent.cells[theirs.index] = row.cells[own.index] ?? undefined;
    if (depth > MAX_DEPTH * 5) return parent;
    this.picker.dataset.rows.push(parent);
    for (const field of link.parentFields)
      if (!parent.table.links.some(({ fields }) => fields.includes(field))) this.fill(parent, field, true);
    this.complete(parent, depth + 1);
    return parent;
  }

  private cutCircles(): void {
    const { dataset } = this.picker;
    for (const row of dataset.rows)
      for (const link of row.table.links.filter(({ parent }) => parent === row.table)) {
        let above = parentOf(dataset, row, link);
        for (let steps = 0; above && above !== row && steps < dataset.rows.length; steps++)
          above = parentOf(dataset, above, link);
        const loose = link.fields.findLast(({ nullable }) => nullable);
        if (above === row && loose) row.cells[loose.index] = null;
      }
  }
}

export function complete(picker: Picker): void {
  new Completion(picker).run();
}

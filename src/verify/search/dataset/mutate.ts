import type { DatasetRow, Field, Goal, Pool, Value } from '../model/model.js';
import { valueFamily } from '../values/value.js';
import { vary } from '../values/vary.js';
import type { Picker } from './picker.js';
import { isKeyAlone, parentOf, refersTo, removeRows, rowsOf } from './rows.js';
import { Solver } from './solve.js';

/** Far enough apart that the keys of one group don't run into the next one's. */
const GROUP_STRIDE = 211;
/** Copies of copies multiply, so a row's relatives are copied with it only up to about this many rows. */
const MAX_COPIED_ROWS = 300;
const SMALL_FAMILY = 5;

/** Adds the rows of a goal. Each may be a row that is there already, and one condition may be made to just miss. */
export function addGoal(picker: Picker, goal: Goal, { reuse, miss }: { reuse: number; miss: number }): void {
  const { dataset, random } = picker;
  const fresh: DatasetRow[] = [];
  const rows = goal.instances.map((table) => {
    const known = [
      ...rowsOf(dataset, table),
      ...(random.chance(0.3) ? fresh.filter((row) => row.table === table) : []),
    ];
    if (known.length && random.chance(reuse)) return random.pick(known);
    return fresh[fresh.push({ table, cells: [] }) - 1] as DatasetRow;
  });
  const missed = goal.targets.length && random.chance(miss) ? random.pick(goal.targets) : undefined;
  const solver = new Solver(picker, rows, missed);
  solver.require(goal.formula, 't');
  solver.finish();
  dataset.rows.push(...fresh.filter((row) => rows.some((one, i) => one === row && solver.present.has(i))));
}

export function namedRow({ dataset, random }: Picker): DatasetRow | undefined {
  const rows = dataset.rows.filter(({ table }) => table.isNamed);
  return rows.length ? random.pick(rows) : undefined;
}

/** Sets a cell. A key takes the rows that refer to it along, or the change would only orphan them. */
export function setCell({ dataset }: Picker, row: DatasetRow, field: Field, value: Value | undefined): void {
  for (const child of value == null ? [] : dataset.rows)
    for (const link of child.table.links) {
      const own = link.fields[link.parentFields.indexOf(field)];
      if (own && refersTo(child, link, row)) child.cells[own.index] = value;
    }
  row.cells[field.index] = value;
  row.isDone = false;
}

export function changeCell(picker: Picker, row = namedRow(picker)): void {
  const { random } = picker;
  const fields = row?.table.fields.filter(({ used }) => used) ?? [];
  if (!row || fields.length === 0) return;
  const field = random.pick(fields);
  const isLinked = row.table.links.some((link) => link.fields.includes(field));
  const old = row.cells[field.index];
  const alike = field.values.filter((value) => field.kinds.get(value) === field.kinds.get(old ?? null));
  if (field.nullable && random.chance(0.25)) setCell(picker, row, field, null);
  else if (isLinked && random.chance(0.7)) setCell(picker, row, field, undefined);
  else setCell(picker, row, field, picker.pick(field, alike.length > 1 && random.chance(0.4) ? alike : field.values));
}

/** Makes a row agree with another of its table in some columns. */
function copyCells(picker: Picker): void {
  const { dataset, random } = picker;
  const row = namedRow(picker);
  if (!row) return;
  const other = random.pick(rowsOf(dataset, row.table));
  const isKey = (field: Field): boolean =>
    row.table.keys.some(({ fields, isSoft }) => !isSoft && fields.length === 1 && fields[0] === field);
  for (const field of row.table.fields)
    if (field.used && !isKey(field) && random.chance(0.5)) setCell(picker, row, field, other.cells[field.index]);
}

function changeParam(picker: Picker): void {
  const { model, dataset, random } = picker;
  const field = model.params.length ? random.pick(model.params) : undefined;
  if (field) dataset.params[field.index] = picker.pick(field);
  else changeCell(picker);
}

function removeRow(picker: Picker): void {
  const row = namedRow(picker);
  if (row) removeRows(picker.dataset, [row]);
}

/** The fields in which the copies of a row must differ, to keep its keys unique. */
function keyFields({ random, style }: Picker, { table }: DatasetRow): Field[] {
  const chosen: Field[] = [];
  const keys = table.keys.filter(({ isSoft }) => !isSoft || style.keepsSoftKeys);
  for (const { fields } of keys.toSorted((a, b) => a.fields.length - b.fields.length))
    if (!fields.some((field) => chosen.includes(field))) chosen.push(random.pick(fields));
  return chosen;
}

/**
 * Copies a row. The copies differ in their keys and in about `share` of the other columns; other rows that hold one of those values
 * may be copied with it, so that each copy still has its own children and partners.
 */
export function replicate(
  picker: Picker,
  copies: number,
  seed = namedRow(picker),
  share = picker.random.pick([0, 0, 0.3, 0.6, 1]),
): DatasetRow | undefined {
  const { dataset, random } = picker;
  if (!seed) return undefined;
  const sparesTested = random.chance(0.75);
  const mayVary = (field: Field): boolean =>
    field.used && !(sparesTested && field.kinds.size > 0) && random.chance(share);
  const renewed: { pool: Pool; value: Value | undefined; field: Field }[] = [];
  const family = new Map<DatasetRow, Field[]>();
  const [withRelatives, stayClose] = [random.chance(0.65), random.chance(0.5)];
  const join = (row: DatasetRow, own: Field[]): void => {
    const holds = (field: Field): boolean =>
      renewed.some(({ pool, value }) => pool === field.pool && value === row.cells[field.index]);
    const inherited = row === seed ? [] : row.table.fields.filter(holds);
    const keys = keyFields(picker, row).filter(
      (field) =>
        !row.table.keys.some(({ fields }) => fields.includes(field) && fields.some((one) => inherited.includes(one))),
    );
    const fields = [...new Set([...inherited, ...keys, ...own])].filter(({ index }) => row.cells[index] != null);
    family.set(row, fields);
    for (const field of fields) renewed.push({ pool: field.pool, value: row.cells[field.index], field });
  };
  join(seed, seed.table.fields.filter(mayVary));
  const largestFamily = Math.max(SMALL_FAMILY, MAX_COPIED_ROWS / copies);
  for (const [member, fields] of family) {
    const parents = member.table.links
      .filter((link) => link.fields.some((one) => fields.includes(one)))
      .map((link) => parentOf(dataset, member, link));
    for (const row of dataset.rows) {
      const isParent = parents.includes(row);
      const isRelative =
        withRelatives &&
        family.size < largestFamily &&
        row.table !== member.table &&
        row.table.fields.some((field) =>
          fields.some(({ pool, index }) => pool === field.pool && member.cells[index] === row.cells[field.index]),
        );
      if (!family.has(row) && (isParent || isRelative))
        join(row, random.chance(0.5) ? row.table.fields.filter(mayVary) : []);
    }
  }
  const series = new Map<string, Value[]>();
  const seriesOf = (field: Field, value: string): Value[] => {
    const name = `${field.pool.fields[0]?.id} ${value}`;
    if (!series.has(name)) series.set(name, newValues(picker, field, value, copies, stayClose));
    return series.get(name) ?? [];
  };
  const added = Array.from({ length: copies }, (_, n) =>
    [...family].map(([row, fields]) => {
      const cells = [...row.cells];
      for (const field of fields) cells[field.index] = seriesOf(field, row.cells[field.index] ?? '')[n];
      return { ...row, cells };
    }),
  );
  dataset.rows.push(...added.flat());
  return added[0]?.[0];
}

/** Values like this one that the dataset doesn't hold yet. Those known to pass the same tests come first. */
function newValues(
  { dataset, model, random }: Picker,
  field: Field,
  value: string,
  count: number,
  stayClose: boolean,
): Value[] {
  const taken = new Set<Value | undefined>([null]);
  for (const rows of [dataset.rows, ...model.tables.map(({ seeded }) => seeded)])
    for (const { table, cells } of rows)
      for (const { pool, index } of table.fields) if (pool === field.pool) taken.add(cells[index]);
  const alike = field.values.filter((one) => !taken.has(one) && field.kinds.get(one) === field.kinds.get(value));
  const found = new Set(count <= 3 ? random.shuffled(alike) : alike.length >= count ? alike : []);
  const isBounded = field.type.domainChecks.length > 0 || field.kinds.size > 0 || random.chance(0.3);
  const direction = isBounded && /^(int|num|float|date|time)/.test(field.type.baseType) && random.chance(0.3) ? -1 : 1;
  // Groups are often counted by week or by month.
  const stride = count > 2 && /^(date|timestamp)/.test(field.type.baseType) ? random.pick([1, 1, 1, 7, 31, 61]) : 1;
  for (let step = 1; found.size < count && step <= count + taken.size; step++) {
    const next = vary(value, field, step * direction * stride, stayClose && stride === 1);
    if (!taken.has(next)) found.add(next);
  }
  const values = found.size ? [...found] : [value];
  return Array.from({ length: count }, (_, n) => values[n % values.length] ?? value);
}

/** Copies the whole dataset, with new values in every key and in some other columns: more groups like the one there. */
export function copyGroup(picker: Picker, copies: number): void {
  const { dataset, random } = picker;
  const tables = [...new Set(dataset.rows.map(({ table }) => table))];
  const isRenewed = (field: Field, { keys }: DatasetRow['table']): boolean =>
    keys.some(({ fields }) => fields[0] === field) || (field.used && field.kinds.size === 0 && random.chance(0.5));
  const pools = new Set(
    tables.flatMap((table) => table.fields.filter((field) => isRenewed(field, table)).map(({ pool }) => pool)),
  );
  const originals = [...dataset.rows];
  for (let n = 1; n <= copies && (n === 1 || dataset.rows.length < MAX_COPIED_ROWS * 3); n++)
    for (const row of originals) {
      const renew = (field: Field, cell = row.cells[field.index]): Value | undefined =>
        cell != null && pools.has(field.pool) ? vary(cell, field, n * GROUP_STRIDE, false) : cell;
      dataset.rows.push({ ...row, cells: row.table.fields.map((field) => renew(field)) });
    }
}

/** Copies a row with one column changed. */
export function nearCopy(picker: Picker, seed = namedRow(picker)): DatasetRow | undefined {
  const copy = replicate(picker, 1, seed);
  changeCell(picker, copy);
  return copy;
}

/** Copies a row with two like columns swapped, or two texts cut at another place so that they join to the same. */
function mirrorCopy(picker: Picker, seed = namedRow(picker)): void {
  const { random } = picker;
  const held = (field: Field): boolean => field.used && !field.type.isArray && seed?.cells[field.index] != null;
  const [first, ...others] = random.shuffled(seed?.table.fields.filter(held) ?? []);
  const second = others.find(({ type }) => first && valueFamily(type) === valueFamily(first.type));
  const copy = first && second && replicate(picker, 1, seed, 0);
  if (!seed || !first || !second || !copy) return changeCell(picker);
  const [a, b] = [first, second].map(({ index }) => seed.cells[index] ?? '') as [string, string];
  const cut = [...a].slice(0, -1).join('');
  const isRecut = valueFamily(first.type) === 'text' && a !== '' && random.chance(0.5);
  [copy.cells[first.index], copy.cells[second.index]] = isRecut ? [cut, a.slice(cut.length) + b] : [b, a];
  copy.isDone = false;
}

/** Brings the rows that every test treats as it does one of them to `size`, by copying it or by taking some out. */
export function resizeKind(picker: Picker, size: number): void {
  const seed = namedRow(picker);
  if (!seed) return;
  const kindOf = ({ table, cells }: DatasetRow): string =>
    table.fields.map(({ kinds, index }) => kinds.get(cells[index] ?? null)).join();
  const alike = picker.dataset.rows.filter((row) => row.table === seed.table && kindOf(row) === kindOf(seed));
  if (alike.length < size) replicate(picker, size - alike.length, seed);
  else removeRows(picker.dataset, alike.slice(size));
}

/** Makes a path of rows, each starting where the last one ends: a row and its parent, or the two ends of an edge. */
export function addChain(picker: Picker, length: number, seed = namedRow(picker)): void {
  const { dataset, random } = picker;
  const fields = seed?.table.fields.filter(({ used }) => used) ?? [];
  const pairs = fields.flatMap((from) =>
    fields.filter((to) => to !== from && to.pool === from.pool).map((to) => [from, to] as const),
  );
  const open = pairs.filter(([from, to]) => seed?.cells[to.index] != null && !isKeyAlone(seed.table, from));
  if (!seed || open.length === 0) return changeCell(picker);
  const [from, to] = random.pick(open);
  let last = seed.cells[to.index];
  for (const next of newValues(picker, to, last ?? '', length, false)) {
    const cells = seed.cells.map((cell, i) =>
      seed.table.keys.some(({ fields: own }) => own.some(({ index }) => index === i)) ? undefined : cell,
    );
    [cells[from.index], cells[to.index], last] = [last, next, next];
    dataset.rows.push({ table: seed.table, cells });
  }
}

function addAnyGoal(picker: Picker): void {
  const { model, random } = picker;
  addGoal(picker, random.pick(model.goals), { reuse: random.pick([0, 0.3, 0.6]), miss: 0.5 });
}

function addLoneRow({ model, dataset, random }: Picker): void {
  const tables = model.tables.filter(({ isNamed }) => isNamed);
  if (tables.length) dataset.rows.push({ table: random.pick(tables), cells: [] });
}

const MUTATIONS: [weight: number, mutate: (picker: Picker) => unknown][] = [
  [5, changeCell],
  [4, (picker) => replicate(picker, picker.random.pick([1, 1, 1, 2, 2, 3, 5]))],
  [4, nearCopy],
  [4, addAnyGoal],
  [2, copyCells],
  [2, removeRow],
  [1, mirrorCopy],
  [1, changeParam],
  [1, addLoneRow],
  [1, (picker) => addChain(picker, picker.random.pick([1, 2, 3]))],
];

export function mutate(picker: Picker): void {
  picker.random.pickWeighted(MUTATIONS)(picker);
}

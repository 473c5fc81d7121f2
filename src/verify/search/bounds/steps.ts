import { changeCell, copyGroup, mutate, namedRow, replicate, setCell } from '../dataset/mutate.js';
import type { Picker } from '../dataset/picker.js';
import { removeRows } from '../dataset/rows.js';
import type { DatasetRow, Field } from '../model/model.js';
import { numberText } from '../values/numbers.js';
import { fits, valueFamily, type ValueFamily } from '../values/value.js';
import { vary } from '../values/vary.js';

const MAX_ROWS = 400;
/** How many of a column's steps may make one unit of a gap: cents, the seconds of an hour, the days of a month. */
const UNITS: Partial<Record<ValueFamily, { close: number[]; far: number[] }>> = {
  integer: { close: [1], far: [1] },
  decimal: { close: [100], far: [1] },
  date: { close: [1, 7], far: [1, 31, 31, 365] },
  timestamp: { close: [1, 60, 3600], far: [1, 31, 31, 365] },
};

/** What guides a step: the size of a gap that is left, and the names in the comparisons. */
export interface Guide {
  gap: number;
  words: Set<string>;
}

interface CellAt {
  row: DatasetRow;
  field: Field;
}

/** A number of rows to add or take away. A step adds little more than the dataset has, so it grows large only while that helps. */
function count({ random, dataset }: Picker, gap: number): number {
  const wanted = random.pick([1, 1, 1, 2, 3, 4 + random.below(8), gap, gap + 1, gap / (1 + random.below(5))]);
  const { length } = dataset.rows;
  return Math.max(1, Math.floor(Math.min(Math.round(wanted), length + 12, MAX_ROWS - length)));
}

function quantityIn({ dataset, random }: Picker, { words }: Guide): CellAt | undefined {
  const isQuantity = ({ used, type }: Field): boolean => used && !type.isArray && valueFamily(type) in UNITS;
  const places = dataset.rows.flatMap((row) =>
    row.table.fields
      .filter((field) => isQuantity(field) && row.cells[field.index] != null)
      .map((field) => ({ row, field })),
  );
  const named = places.filter(({ field }) => words.has(field.name));
  return places.length > 0 ? random.pick(named.length > 0 && random.chance(0.8) ? named : places) : undefined;
}

/** Gives a function that moves a cell by about `amount` units, always the same way. */
function shifter(picker: Picker, field: Field, amount: number): (row: DatasetRow) => void {
  const { random } = picker;
  const isClose = random.chance(0.5);
  const unit = random.pick(UNITS[valueFamily(field.type)]?.[isClose ? 'close' : 'far'] ?? [1]);
  const stride = Math.min(1e9, Math.max(1, Math.round(amount * unit))) * random.pick([1, -1]);
  return (row) => setCell(picker, row, field, vary(row.cells[field.index] ?? '', field, stride, isClose));
}

function nudge(picker: Picker, guide: Guide): void {
  const { random } = picker;
  const { gap } = guide;
  const place = quantityIn(picker, guide);
  if (!place) return changeCell(picker);
  const any = Math.max(40, gap * 100) ** (random.below(1000) / 1000);
  shifter(picker, place.field, random.pick([1, 1, 2, gap, gap, gap / (2 + random.below(9)), gap / 2, any]))(place.row);
}

/** An equation over several columns may need two of them to move at once. */
function shiftTwo(picker: Picker, guide: Guide): void {
  const { random } = picker;
  const size = random.pick([1, 1, 1, 10]);
  for (const place of [1, 2].flatMap(() => quantityIn(picker, guide) ?? []))
    shifter(picker, place.field, size * (1 + random.below(7)))(place.row);
}

/** A round number times a rate is often whole, and another column can then equal it. */
function roundOff(picker: Picker, guide: Guide): void {
  const place = quantityIn(picker, guide);
  const unit = picker.random.pick([1, 10, 100]);
  const value = numberText(Math.ceil(Number(place?.row.cells[place.field.index]) / unit) * unit);
  if (place && value && fits(value, place.field.type)) setCell(picker, place.row, place.field, value);
}

/** Copies of a row, each a step further in one column: the next days, months or numbers. */
function series(picker: Picker, guide: Guide): void {
  const place = quantityIn(picker, guide);
  if (!place) return;
  const shift = shifter(picker, place.field, 1);
  let row: DatasetRow | undefined = place.row;
  for (let left = count(picker, guide.gap); row && left > 0; left--)
    if ((row = replicate(picker, 1, row, 0))) shift(row);
}

function removeSome(picker: Picker, { gap }: Guide): void {
  const { dataset, random } = picker;
  const table = namedRow(picker)?.table;
  const rows = random.shuffled(dataset.rows.filter((row) => row.table === table));
  removeRows(dataset, rows.slice(0, Math.min(count(picker, gap), rows.length - 1)));
}

function moreGroups(picker: Picker, { gap }: Guide): void {
  const room = MAX_ROWS / picker.dataset.rows.length - 1;
  if (room >= 1) copyGroup(picker, Math.min(count(picker, gap), room));
}

const STEPS: [weight: number, step: (picker: Picker, guide: Guide) => unknown][] = [
  [3, (picker, { gap }) => replicate(picker, count(picker, gap), namedRow(picker), 0)],
  [1, (picker, { gap }) => replicate(picker, count(picker, gap))],
  [2, (picker) => changeCell(picker, replicate(picker, 1, namedRow(picker), 0))],
  [4, series],
  [7, nudge],
  [2, shiftTwo],
  [1, roundOff],
  [2, (picker) => changeCell(picker)],
  [2, removeSome],
  [1, moreGroups],
  [1, mutate],
];

/** A small change to a dataset that may bring a count, a sum or a value nearer to its bound. */
export function step(picker: Picker, guide: Guide): void {
  picker.random.pickWeighted(STEPS)(picker, guide);
}

import { changeCell, copyGroup, mutate, namedRow, replicate, setCell } from '../draft/mutate.js';
import type { Picker } from '../draft/picker.js';
import { removeRows } from '../draft/rows.js';
import type { DraftRow, Field, Model } from '../model/model.js';
import { numberText } from '../values/numbers.js';
import { fits, valueFamily, type ValueFamily } from '../values/value.js';
import { vary } from '../values/vary.js';

const MAX_ROWS = 400;
const MAX_JOINED_ROWS = 200_000;
/** How many of a column's steps may make one unit of a gap: cents, the seconds of an hour, the days of a month. */
const UNITS: Partial<Record<ValueFamily, { close: number[]; far: number[] }>> = {
  integer: { close: [1], far: [1] },
  decimal: { close: [100], far: [1] },
  date: { close: [1, 7], far: [1, 31, 31, 365] },
  timestamp: { close: [1, 60, 3600], far: [1, 31, 31, 365] },
};

/** What a step knows of the way up: the size of a gap that is left, and the names in the comparisons. */
export interface Bearing {
  gap: number;
  words: Set<string>;
}

interface Place {
  row: DraftRow;
  field: Field;
}

/** A table that a statement joins to itself gives the engine a power of its rows. */
function mostRows({ goals }: Model): number {
  const repeats = goals.flatMap(({ instances }) =>
    instances.map((table) => instances.filter((one) => one === table).length),
  );
  return Math.min(MAX_ROWS, MAX_JOINED_ROWS ** (1 / Math.max(1, ...repeats)));
}

/** A number of rows to add or take away. A step adds little more than the draft has, so it grows large only while that helps. */
function count({ random, draft, model }: Picker, gap: number): number {
  const wanted = random.pick([1, 1, 1, 2, 3, 4 + random.below(8), gap, gap + 1, gap / (1 + random.below(5))]);
  const { length } = draft.rows;
  return Math.max(1, Math.floor(Math.min(Math.round(wanted), length + 12, mostRows(model) - length)));
}

function quantityIn({ draft, random }: Picker, { words }: Bearing): Place | undefined {
  const isQuantity = ({ used, type }: Field): boolean => used && !type.isArray && valueFamily(type) in UNITS;
  const places = draft.rows.flatMap((row) =>
    row.table.fields
      .filter((field) => isQuantity(field) && row.cells[field.index] != null)
      .map((field) => ({ row, field })),
  );
  const named = places.filter(({ field }) => words.has(field.name));
  return places.length > 0 ? random.pick(named.length > 0 && random.chance(0.8) ? named : places) : undefined;
}

/** Gives a function that moves a cell by about `amount` units, always the same way. */
function shifter(picker: Picker, field: Field, amount: number): (row: DraftRow) => void {
  const { random } = picker;
  const isClose = random.chance(0.5);
  const unit = random.pick(UNITS[valueFamily(field.type)]?.[isClose ? 'close' : 'far'] ?? [1]);
  const stride = Math.min(1e9, Math.max(1, Math.round(amount * unit))) * random.pick([1, -1]);
  return (row) => setCell(picker, row, field, vary(row.cells[field.index] ?? '', field, stride, isClose));
}

function nudge(picker: Picker, bearing: Bearing): void {
  const { random } = picker;
  const { gap } = bearing;
  const place = quantityIn(picker, bearing);
  if (!place) return changeCell(picker);
  const any = Math.max(40, gap * 100) ** (random.below(1000) / 1000);
  shifter(picker, place.field, random.pick([1, 1, 2, gap, gap, gap / (2 + random.below(9)), gap / 2, any]))(place.row);
}

/** An equation over several columns may need two of them to move at once. */
function seesaw(picker: Picker, bearing: Bearing): void {
  const { random } = picker;
  const size = random.pick([1, 1, 1, 10]);
  for (const place of [1, 2].flatMap(() => quantityIn(picker, bearing) ?? []))
    shifter(picker, place.field, size * (1 + random.below(7)))(place.row);
}

/** A round number times a rate is often whole, and another column can then equal it. */
function roundOff(picker: Picker, bearing: Bearing): void {
  const place = quantityIn(picker, bearing);
  const unit = picker.random.pick([1, 10, 100]);
  const value = numberText(Math.ceil(Number(place?.row.cells[place.field.index]) / unit) * unit);
  if (place && value && fits(value, place.field.type)) setCell(picker, place.row, place.field, value);
}

/** Copies of a row, each a step further in one column: the next days, months or numbers. */
function series(picker: Picker, bearing: Bearing): void {
  const place = quantityIn(picker, bearing);
  if (!place) return;
  const shift = shifter(picker, place.field, 1);
  let row: DraftRow | undefined = place.row;
  for (let left = count(picker, bearing.gap); row && left > 0; left--)
    if ((row = replicate(picker, 1, row, 0))) shift(row);
}

function removeSome(picker: Picker, { gap }: Bearing): void {
  const { draft, random } = picker;
  const table = namedRow(picker)?.table;
  const rows = random.shuffled(draft.rows.filter((row) => row.table === table));
  removeRows(draft, rows.slice(0, Math.min(count(picker, gap), rows.length - 1)));
}

function moreGroups(picker: Picker, { gap }: Bearing): void {
  const room = mostRows(picker.model) / picker.draft.rows.length - 1;
  if (room >= 1) copyGroup(picker, Math.min(count(picker, gap), room));
}

const STEPS: [weight: number, step: (picker: Picker, bearing: Bearing) => unknown][] = [
  [3, (picker, { gap }) => replicate(picker, count(picker, gap), namedRow(picker), 0)],
  [1, (picker, { gap }) => replicate(picker, count(picker, gap))],
  [2, (picker) => changeCell(picker, replicate(picker, 1, namedRow(picker), 0))],
  [4, series],
  [7, nudge],
  [2, seesaw],
  [1, roundOff],
  [2, (picker) => changeCell(picker)],
  [2, removeSome],
  [1, moreGroups],
  [1, mutate],
];
const WEIGHTED = STEPS.flatMap(([weight, step]) => new Array<typeof step>(weight).fill(step));

/** A small change to a draft that may bring a count, a sum or a value nearer to its bound. */
export function step(picker: Picker, bearing: Bearing): void {
  picker.random.pick(WEIGHTED)(picker, bearing);
}

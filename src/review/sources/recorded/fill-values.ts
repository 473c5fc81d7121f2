import { plainWords } from '../../../extract/changes/changed-lines.js';
import { fillTemplate, type Template } from '../../../record/statements/template.js';
import type { Cell } from '../../../schemas/rows.js';
import { quoteLiteral } from '../../../sql/quote.js';
import type { SlotFacts } from './slot-facts.js';

/** A statement's slots, and the code that may have written their values. */
export interface Unfilled {
  template: Template;
  slots: SlotFacts[];
  /** The words of the files that sent it, and of the lines that the change has on this side. */
  code: Set<string>;
  changedCode: Set<string>;
}

export interface Filled {
  /** With the code's own constants written in, and a parameter for every other value. */
  sql: string;
  paramNames: string[];
  /** What those took when they were recorded. They are the user's rows. */
  values: Cell[];
}

/** Slots that take one value. `write` gives what stands in them when they are no parameter. */
interface Value {
  slots: SlotFacts[];
  write?: (slot: SlotFacts) => string;
  /** For a pattern, what the code puts around the value. */
  wraps?: boolean;
}

const HOUR_MS = 3_600_000;
const CLOCK_SLACK_MS = 5000;
const MAX_ENUM_NUMBER = 20;
const PAGING = ['LIMIT', 'OFFSET'];

const isNumber = (value: Cell): boolean => /^-?\d+(\.\d+)?$/.test(value ?? '');
const isSmall = (value: Cell): boolean => isNumber(value) && Math.abs(Number(value)) <= MAX_ENUM_NUMBER;
const isBoolean = (value: Cell): boolean => value === 'true' || value === 'false';
const same = (a: SlotFacts, b: SlotFacts): boolean => JSON.stringify(a.values) === JSON.stringify(b.values);
const sameColumn = (a: SlotFacts, b: SlotFacts): boolean => a.column !== null && a.column === b.column;

function literal({ kind, column, isList }: SlotFacts, values: Cell[]): string {
  const isBare = (value: Cell): boolean =>
    kind === 'boolean'
      ? isBoolean(value)
      : isNumber(value) && (kind === 'integer' || kind === 'decimal' || PAGING.includes(column ?? ''));
  const texts = values.slice(0, isList ? undefined : 1).map((value) => (isBare(value) ? value : quoteLiteral(value)));
  return texts.join(', ') || 'NULL';
}

const ownLiteral = (slot: SlotFacts): string => literal(slot, slot.values);

function isWrittenIn(words: Set<string>, { values }: SlotFacts): boolean {
  return values.every(
    (value) => value !== null && plainWords(value.replace(/\.0+$/, '')).every((word) => words.has(word)),
  );
}

/** What an ORM writes by itself, such as `LIMIT 21` or `SELECT 1`, and what says nothing of a row. */
function isStructural({ column, values, kind }: SlotFacts): boolean {
  if (values.every(isBoolean)) return true;
  return (
    values.every(isNumber) &&
    (PAGING.includes(column ?? '') || (column === null && kind !== 'bound' && values.every(isSmall)))
  );
}

/** Gives each slot of the head the slot of the base that takes the same value, the surest likeness first. */
function matchSlots(before: SlotFacts[], after: SlotFacts[]): Map<SlotFacts, SlotFacts> {
  const rules: ((a: SlotFacts, b: SlotFacts) => boolean)[] = [
    (a, b) => sameColumn(a, b) && a.role === b.role && same(a, b),
    (a, b) => sameColumn(a, b) && same(a, b),
    (a, b) => sameColumn(a, b) && a.role === b.role,
    sameColumn,
    (a, b) => a.history === b.history && isStructural(a) === isStructural(b),
    (a, b) =>
      (a.isKey && b.isKey && [a, b].some(({ column }) => column === 'id')) || (a.column === null && b.column === null),
  ];
  const matches = new Map<SlotFacts, SlotFacts>();
  for (const rule of rules)
    for (const slot of after.filter((one) => !matches.has(one))) {
      const taken = new Set(matches.values());
      const match = before.find((old) => !taken.has(old) && rule(old, slot));
      if (match) matches.set(slot, match);
    }
  return matches;
}

function groupSlots(before: SlotFacts[], after: SlotFacts[]): Value[] {
  const groups = new Map([...before, ...after].map((slot) => [slot, [slot]]));
  const join = (a: SlotFacts, b: SlotFacts): void => {
    const both = [...new Set([...(groups.get(a) ?? []), ...(groups.get(b) ?? [])])];
    for (const slot of both) groups.set(slot, both);
  };
  for (const [slot, old] of matchSlots(before, after)) join(old, slot);
  for (const side of [before, after])
    for (const [at, a] of side.entries())
      for (const b of side.slice(at + 1)) {
        const isRepeat = a.isKey && b.isKey && sameColumn(a, b) && a.role === b.role && a.history === b.history;
        if (isRepeat || (a.bind !== undefined && a.bind === b.bind)) join(a, b);
      }
  return [...new Set(groups.values())].map((slots) => ({ slots }));
}

/** Whole hours from the time of the call, for a value that the code takes from the clock. */
function hoursFromNow({ offset }: SlotFacts): number | null {
  const hours = Math.round((offset ?? NaN) / HOUR_MS);
  return Math.abs((offset ?? NaN) - hours * HOUR_MS) < CLOCK_SLACK_MS ? hours : null;
}

const wildcardsOf = ({ values: [value] }: SlotFacts): boolean[] => [
  value?.startsWith('%') ?? false,
  value?.endsWith('%') ?? false,
];

/** Decides which values are the code's own. Those of tests, which may differ from run to run, stay parameters. */
function decide(value: Value, sideOf: (slot: SlotFacts) => Unfilled, isEdited: boolean): void {
  const { slots } = value;
  const differs = (fact: (slot: SlotFacts) => unknown): boolean =>
    new Set(slots.map((slot) => String(fact(slot)))).size > 1;
  if (isEdited && slots.every((slot) => hoursFromNow(slot) !== null) && differs(hoursFromNow)) {
    value.write = (slot) => `(now() + interval '${hoursFromNow(slot)} hours')`;
    return;
  }
  value.wraps = isEdited && slots.every(({ role }) => role === '~') && differs(wildcardsOf);
  if (!slots.every(({ isConstant, isKey }) => isConstant && !isKey)) return;
  const isPublic = (slot: SlotFacts): boolean => isStructural(slot) || isWrittenIn(sideOf(slot).code, slot);
  const isNew = (slot: SlotFacts): boolean => isWrittenIn(sideOf(slot).changedCode, slot);
  // An enum may be stored as a number that the code never spells out.
  const isConstant = differs(({ values }) => values)
    ? slots.every((slot) => isNew(slot) || (isEdited && (isStructural(slot) || slot.values.every(isSmall))))
    : slots.some(isPublic);
  if (isConstant) value.write = ownLiteral;
}

/** A column whose values the two sides work out in other ways, as a day and as its two ends. No parameter ties those. */
function derivedColumns(before: SlotFacts[], after: SlotFacts[]): Set<string | null> {
  const unlike = (side: SlotFacts[], other: SlotFacts[]): SlotFacts[] =>
    side.filter((a) => !a.isKey && !other.some((b) => sameColumn(a, b) && a.role === b.role));
  const [old, now] = [unlike(before, after), unlike(after, before)];
  const valuesOf = (side: SlotFacts[], column: string | null): string =>
    [...new Set(side.filter((slot) => slot.column === column).map(({ values }) => values.join()))].sort().join();
  const followsClock = (column: string | null): boolean =>
    old.some((slot) => slot.column === column && hoursFromNow(slot) !== null);
  const shared = old.filter((a) => now.some((b) => sameColumn(a, b))).map(({ column }) => column);
  return new Set(shared.filter((column) => valuesOf(old, column) !== valuesOf(now, column) && !followsClock(column)));
}

function fill({ template, slots }: Unfilled, values: Value[], derived: Set<string | null>): Filled {
  const valueOf = (at: number): Value => values.find((value) => value.slots.includes(slots[at] as SlotFacts)) as Value;
  const params = [...new Set(slots.map((_, at) => valueOf(at)))].filter(({ write }) => !write);
  const sql = fillTemplate(template, (_, at) => {
    const [slot, value] = [slots[at] as SlotFacts, valueOf(at)];
    if (value.write) return value.write(slot);
    const param = `$${params.indexOf(value) + 1}${slot.kind === 'decimal' ? '::numeric' : ''}`;
    const [before, after] = wildcardsOf(slot);
    return value.wraps ? `(${before ? "'%' || " : ''}${param}::text${after ? " || '%'" : ''})` : param;
  });
  const recorded = params.map(({ slots: all, wraps }) => {
    const own = all.find((slot) => slots.includes(slot)) as SlotFacts;
    const [value = null] = (derived.has(own.column) ? own : (all[0] ?? own)).values;
    return wraps ? (value?.replace(/^%|%$/g, '') ?? null) : value;
  });
  const paramNames = params.map((value) => `${value.slots[0]?.column ?? 'value'}_${values.indexOf(value) + 1}`);
  return { sql, paramNames, values: recorded };
}

/**
 * Makes statements of two templates, or of one. Parameters that take the same value on both sides get the same name.
 * `isEdited` says that the call itself changed, so that a value which differs may be its doing.
 */
export function fillValues(sides: Unfilled[], isEdited: boolean): { filled: Filled[]; needsValues: boolean } {
  const [before = [], after = []] = sides.map(({ slots }) => slots);
  const values = groupSlots(before, after);
  const sideOf = (slot: SlotFacts): Unfilled => sides.find(({ slots }) => slots.includes(slot)) as Unfilled;
  for (const value of values) decide(value, sideOf, isEdited);
  const free = (side: SlotFacts[]): SlotFacts[] =>
    side.filter((slot) => values.some(({ slots, write }) => !write && slots.includes(slot)));
  const derived = derivedColumns(free(before), free(after));
  return { filled: sides.map((side) => fill(side, values, derived)), needsValues: derived.size > 0 };
}

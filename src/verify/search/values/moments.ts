import type { Hint } from '../model/model.js';
import { numbersIn } from './numbers.js';
import { clockValue } from './value.js';
import { spelling } from '../../../sql/spelling.js';

const [SECOND, HOUR, DAY] = [1000, 3_600_000, 86_400_000];
const UNITS: Record<string, number> = {
  s: SECOND,
  mi: 60_000,
  h: HOUR,
  d: DAY,
  w: 7 * DAY,
  mo: 30 * DAY,
  y: 365 * DAY,
};
const INTERVAL = /^-?[\d.]+ *(sec|min|hour|day|week|mon|year|[smhd]$)|^\d+:\d\d:\d\d$/i;
const FIRST_DAY = Date.UTC(2020, 0, 1);

/** With a leap day, a Sunday, a month's end, days whose ISO week is another year's, and times late in a day. */
export const PLAIN_MOMENTS = [
  ...['2020-01-01', '2020-01-02', '2020-01-03', '2020-02-01', '2021-01-01', '2020-01-05', '2020-01-31', '2020-02-29'],
  ...['2019-12-30', '2021-06-15', '2020-12-31', '1990-07-04', '2020-01-01 12:00:00', '2020-01-01 23:30:00'],
  ...['2020-01-02 01:00:00', '2020-12-31 23:30:00', '2020-01-01 12:00:30', '2020-01-01 12:00:00.5'],
];

/** Without a time when it is midnight, so that a date and a timestamp of that moment are one text. */
export function momentText(ms: number): string {
  if (!(ms > -6e13 && ms < 25e13)) return '';
  const text = new Date(ms).toISOString().slice(0, -1).replace('T', ' ');
  return text.replace(/\.?0+$/, '').replace(/ 00:00:00$/, '');
}

export function parseMoment(text: string): number {
  const [, year, month, day = '01', time = '00:00', zone = 'Z'] =
    /^(\d{4})[-/](\d\d?)(?:[-/](\d\d?))?(?:[ T](\d\d:\d\d(?::[\d.]+)?) ?([+-]\d\d(?::\d\d)?)?)?/.exec(text) ??
    /^((?:19|20)\d\d)(\d\d)(\d\d)?$/.exec(text) ??
    [];
  const offset = zone.length === 3 ? `${zone}:00` : zone;
  return year && month ? Date.parse(`${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}T${time}${offset}`) : NaN;
}

function intervalMs(text: string): number {
  const [, hours = 0, minutes = 0, seconds = 0] = /(\d+):(\d\d):(\d\d)/.exec(text) ?? [];
  let total = Number(hours) * HOUR + Number(minutes) * 60_000 + Number(seconds) * SECOND;
  for (const [, count, unit = ''] of text.toLowerCase().matchAll(/(-?[\d.]+) *(mi|mo|[shdwy])/g))
    total += Number(count) * (UNITS[unit] ?? 0);
  return total;
}

function around(ms: number): number[] {
  const date = new Date(ms);
  const [year, month, midnight] = [date.getUTCFullYear(), date.getUTCMonth(), Math.floor(ms / DAY) * DAY];
  const nextMonth = Date.UTC(year, month + 1);
  return [
    ...[midnight, midnight + DAY, midnight - DAY, midnight + 12 * HOUR, ms + SECOND, ms - SECOND, ms + 500, ms - 500],
    ...[midnight + DAY - 500, nextMonth - DAY, nextMonth, nextMonth - 12 * HOUR, Date.UTC(year, month)],
    ...[Date.UTC(year + 1, month, date.getUTCDate()), Date.UTC(year, 11, 31), Date.UTC(year, 0)],
  ];
}

/** The microsecond on either side of a moment, which a JS date can't hold. */
function nextTo(ms: number): string[] {
  const text = (at: number): string => new Date(at).toISOString().slice(0, -1).replace('T', ' ');
  return momentText(ms) ? [`${text(ms - 1)}999`, `${text(ms)}001`] : [];
}

/** Every hour of a winter's and a summer's day, and of the days on which clocks change. */
export function hourlyMoments(): string[] {
  const days = ['01-15', '07-01', '03-08', '03-29', '10-25', '11-01'].map((day) => parseMoment(`2020-${day}`));
  return days.flatMap((day) => Array.from({ length: 24 }, (_, hour) => momentText(day + (hour + 0.25) * HOUR)));
}

/** Moments that lie apart by each interval named, with a change of America's clocks between them. */
export function acrossClockChange(hints: Hint[]): string[] {
  const spans = new Set(
    hints.flatMap(({ literals }) => literals.filter((text) => INTERVAL.test(text)).map(intervalMs)),
  );
  const eves = spans.size > 0 ? ['2020-03-07 12:00', '2020-10-31 12:00'].map(parseMoment) : [];
  return eves.flatMap((eve) => [0, ...[...spans].slice(0, 2)].map((span) => momentText(eve + span)));
}

function aroundYear(year: number): number[] {
  const [start, end] = [Date.UTC(year, 0), Date.UTC(year + 1, 0)];
  return [start, end - DAY, Date.UTC(year, 5, 15), end, start - DAY, end - 12 * HOUR, end - 500];
}

const isYear = (n: number): boolean => Number.isInteger(n) && n >= 1700 && n <= 2200;

/** Those well clear of a boundary come first: they hold whenever the witness is loaded. */
function clockValues({ literals, constants }: Hint): string[] {
  const spans = [
    ...literals.filter((text) => INTERVAL.test(text) && !text.includes("'")),
    ...numbersIn(literals).flatMap((n) => (n > 0 && n < 2000 ? [`${n} days`, `${n} years`] : [])),
  ];
  const { now, shiftMoment } = spelling();
  const bothWays = (from: string, span: string): string[] => [
    shiftMoment(from, '-', span),
    shiftMoment(from, '+', span),
  ];
  const edges = [
    ...constants.map((expression) => `(${expression})`),
    now,
    ...spans.slice(0, 4).flatMap((span) => bothWays(now, span)),
  ];
  const shifted = (steps: string[]): string[] => steps.flatMap((step) => edges.flatMap((edge) => bothWays(edge, step)));
  return [...shifted(['1 day', '12 hours', '10 minutes']), ...edges].map(clockValue);
}

export function momentCandidates(hint: Hint): string[][] {
  const moments = hint.literals.map(parseMoment).filter((ms) => !Number.isNaN(ms));
  const numbers = numbersIn(hint.literals.map((text) => text.replace(/-?%$/, '')));
  const offsets = [
    ...hint.literals.filter((text) => INTERVAL.test(text)).map(intervalMs),
    ...numbers.filter((n) => n > 0 && !isYear(n)).flatMap((n) => (n > 400 ? [n * SECOND] : [n * DAY, n * HOUR])),
  ];
  const apart = [FIRST_DAY, ...moments.slice(0, 2)].flatMap((from) =>
    offsets.flatMap((ms) => [ms, ms + DAY, ms - DAY, ms + 12 * HOUR, ms + SECOND, -ms].map((step) => from + step)),
  );
  return [
    [...moments.map(momentText), ...moments.slice(0, 4).flatMap(nextTo)],
    [...moments.flatMap(around), ...numbers.filter(isYear).flatMap(aroundYear)].map(momentText),
    [...apart.map(momentText), ...(hint.readsClock ? clockValues(hint) : [])],
  ];
}

/** Moments that meet separate tests of the year, the month, the day and the hour at once. */
export function combinedMoments(hints: Hint[]): string[] {
  const literals = hints.flatMap((hint) => hint.literals);
  const numbers = [...new Set(numbersIn(literals))].filter(Number.isInteger);
  const named = literals.map((text) => new Date(parseMoment(text)).getUTCFullYear());
  const years = [...new Set([...numbers.filter(isYear), ...named.filter(isYear), 2020])].slice(0, 2);
  const parts = numbers.filter((n) => n >= 0 && n <= 31).slice(0, 3);
  const found = years.flatMap((year) =>
    parts.flatMap((n) => [
      ...[n - 1, n, n + 1].flatMap((m) => [Date.UTC(year, m - 1), Date.UTC(year, 0, m), Date.UTC(year, 0, 1, m, 30)]),
      ...[Date.UTC(year, n) - 12 * HOUR, Date.UTC(year, n) - DAY, Date.UTC(year, n * 3 - 1), Date.UTC(year, 0, 5 + n)],
      ...parts.map((day) => Date.UTC(year, n - 1, day)),
    ]),
  );
  // A bound such as a partition's may leave only the moments near it valid, so spans are measured from there too.
  const bounds = literals.map(parseMoment).filter((ms) => !Number.isNaN(ms));
  const spans = literals.filter((text) => INTERVAL.test(text)).map(intervalMs);
  const apart = bounds.slice(0, 2).flatMap((from) => spans.slice(0, 4).map((ms) => from + ms));
  return [...apart, ...found].map(momentText);
}

import type { ResultColumn } from '../../clone-provisioning/engine.js';
import type { Rounding } from '../run/rounding.js';

/** How the cells of one column compare. */
export interface CellRule {
  /** Equal for equal values, however they are written. */
  key(text: string): string;
  /** Significant digits, when floats are allowed some rounding. */
  digits?: number;
}

type Family = 'exact' | 'float' | 'moment' | 'interval' | 'json' | 'other';

const FAMILIES: [Family, RegExp][] = [
  ['float', /^(float[48]?|double|real)$/],
  ['exact', /^(int[248]|numeric|decimal|u?(tiny|small|big|huge)int|u?integer)(\(.*\))?$/],
  ['moment', /^(date|timestamp.*)$/],
  ['interval', /^interval$/],
  ['json', /^jsonb?$/],
];
/** A `real` holds no more than this many digits. */
const REAL_DIGITS = 6;
const NUMBER = /-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/gi;
const SECONDS_IN = { year: 31_104_000, mon: 2_592_000, day: 86_400 };

const elementOf = (type: string): string => type.toLowerCase().replace(/^_|\[\]$/, '');

export function familyOf(type: string): Family {
  return FAMILIES.find(([, pattern]) => pattern.test(type.toLowerCase()))?.[0] ?? 'other';
}

function exactKey(text: string): string {
  const short = text.includes('.') && !/e/i.test(text) ? text.replace(/\.?0*$/, '') : text;
  return short === '-0' ? '0' : short;
}

/** A float's shortest text without its exponent, so that it can be held against an exact number's. */
function plainKey(text: string): string {
  const [, sign, whole, fraction = '', exponent] = /^(-?)(\d+)(?:\.(\d+))?e([+-]?\d+)$/i.exec(text) ?? [];
  if (whole === undefined) return exactKey(text);
  const point = whole.length + Number(exponent);
  const digits = ('0'.repeat(Math.max(0, 1 - point)) + whole + fraction).padEnd(point, '0');
  return exactKey(`${sign}${digits.slice(0, Math.max(1, point))}.${digits.slice(Math.max(1, point))}`);
}

function floatKey(text: string, digits: number): string {
  const value = Number(text);
  return Number.isFinite(value) ? String(Number(value.toPrecision(digits))) : text;
}

function intervalKey(text: string): string {
  let seconds = 0;
  for (const [, count, unit] of text.matchAll(/(-?\d+) (year|mon|day)/g))
    seconds += Number(count) * SECONDS_IN[unit as keyof typeof SECONDS_IN];
  const [, sign, hours = 0, minutes = 0, rest = 0] = /(-?)(\d+):(\d+):([\d.]+)/.exec(text) ?? [];
  return (seconds + (sign ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(rest))).toFixed(6);
}

/** Keys in order and no spacing. Numbers are carried as strings, so that none is rounded. */
function jsonKey(text: string): string {
  const marked = text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/gi, (token) =>
    token.startsWith('"') ? `"s${token.slice(1)}` : `"n${exactKey(token)}"`,
  );
  const sorted = (_: string, value: unknown): unknown =>
    typeof value === 'object' && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  try {
    return JSON.stringify(JSON.parse(marked, sorted));
  } catch {
    return text;
  }
}

function scalarRule(types: string[], rounding: Rounding | null): CellRule {
  const families = types.map(familyOf);
  const all = (...wanted: Family[]): boolean => families.every((family) => wanted.includes(family));
  if (all('exact')) return { key: exactKey };
  if (all('exact', 'float')) {
    if (!rounding || !(rounding.isForced || all('float'))) return { key: plainKey };
    const hasReal = types.some((type) => ['float4', 'float', 'real'].includes(type));
    const digits = hasReal ? Math.min(rounding.digits, REAL_DIGITS) : rounding.digits;
    return { key: (text) => floatKey(text, digits), digits };
  }
  // Beside a type with no zone, a moment is read on the session's clock.
  if (all('moment') && types[0] !== types[1])
    return { key: (text) => text.replace(/(?<=:[\d.]+)[+-][\d:]+$/, '').replace(/ 00:00:00$/, '') };
  if (all('interval')) return { key: intervalKey };
  if (families.includes('json'))
    return { key: (text) => (all('json') || /^\s*[[{]/.test(text) ? jsonKey(text) : text) };
  return { key: types.includes('bpchar') ? (text) => text.replace(/ +$/, '') : (text) => text };
}

/** One rule for each position that both results have. */
export function cellRules(
  before: ResultColumn[],
  after: ResultColumn[],
  roundingOf: (column: number) => Rounding | null,
): CellRule[] {
  return before.slice(0, after.length).map(({ type }, i) => {
    const types = [type, after[i]?.type ?? type].map((name) => name.toLowerCase());
    const elements = types.map(elementOf);
    const isNumberArray = elements.every((name, n) => name !== types[n] && ['exact', 'float'].includes(familyOf(name)));
    if (!isNumberArray) return scalarRule(types, roundingOf(i));
    const element = scalarRule(elements, roundingOf(i));
    return { key: (text) => text.replace(NUMBER, element.key) };
  });
}

import type { Hint, ValueType } from '../model/model.js';
import { acrossClockChange } from './moments.js';
import { fits, valueFamily, type ValueFamily } from './value.js';

/** Too large for a narrower type, for a product, for a sum of two, or for a `real` or a double to hold exactly. */
const LARGE = [
  ...['30000', '50000', '3000000', '16777217', '2000000000', '3000000000'],
  ...['9007199254740992', '9007199254740993', '9000000000000000000'],
];
/** Adding one to these overflows. */
const LAST = ['32767', '2147483647', '-2147483647', '9223372036854775807'];
/** No float holds them, or no `real` does. The last two round differently by each rule. */
const FRACTIONS = ['0.1', '0.2', '0.7', '1234567.89', '12345678901234567.89', '0.123456789012', '1.005', '0.4449'];
/** With other values a sum of floats could cancel, and so lose more digits than any rule allows for. */
const FLOATS = ['0.123456789012', '16777217'];
const TEXTS = [
  ...['B', 'é', 'e', 'É', 'E', 'e\u0301', 'Z', 'ss', 'ß', 'i', 'ı', 'σ', 'ς', '😀'],
  ...[' ', '\t', 'a\t', '\ta', 'a\nb', 'a\n', 'a\u00a0', "a'b", 'a"b', 'a\\b'],
  ...['red fox', 'fox red', 'Red Fox', 'red old fox', 'foxes', 'fox', 'the'],
];
/** Around the days of 23 and 25 hours in America and in Europe, and a microsecond from a neighbour. */
const MOMENTS = [
  ...['03-07', '03-08', '03-09', '03-28', '03-29', '10-25', '10-31', '11-01', '11-02'].flatMap((day) =>
    ['', ' 12:00:00', ' 23:30:00'].map((time) => `2020-${day}${time}`),
  ),
  ...['2020-01-01 12:00:00.000001', '2020-01-01 12:00:00.000002', '2020-01-01 23:59:59.999999'],
];
/** Past a 32-bit epoch, and before any. */
const FAR_MOMENTS = ['2040-01-01', '1969-12-31', '1969-12-31 23:59:59.5'];

/** How far from the usual a value may lie: not far where it may count rows, and at its limit where types changed. */
export type Reach = 'near' | 'far' | 'limit';

export function isLargeNumber(value: unknown): boolean {
  return [LARGE, LAST, FRACTIONS.slice(3, 5)].some((list) => list.includes(value as string));
}

/** Values at the edges of a type, where two ways to write one thing tend to part. */
export function edgesOf(type: ValueType, hints: Hint[], reach: Reach): string[] {
  const numbers = reach === 'near' ? [] : [...LARGE, ...(reach === 'limit' ? LAST : [])];
  const moments = [...acrossClockChange(hints), ...MOMENTS, ...(reach === 'near' ? [] : FAR_MOMENTS)];
  const fractions = /^(float|double)/.test(type.baseType) ? FLOATS : [...FRACTIONS, ...numbers];
  const lists: Partial<Record<ValueFamily, string[]>> = {
    integer: numbers,
    decimal: fractions.filter((value) => reach !== 'near' || !isLargeNumber(value)),
    text: TEXTS,
    date: moments,
    timestamp: moments,
  };
  return type.isArray ? [] : (lists[valueFamily(type)] ?? []).filter((value) => fits(value, type));
}

import type { Hint } from '../model/model.js';
import { isSpecialNumber, NUMBER } from './value.js';

export const PLAIN_NUMBERS = ['1', '2', '3', '0', '4', '-1', '10', '7', '100', '-3', '1000'];
export const PLAIN_FRACTIONS = ['0.5', '1.5', '2.5', '-0.5', '1.25', '0.25', '-1.5', '2.75', '1.125', '0.0625'];

/** Without an exponent or trailing zeros. */
export function numberText(value: number): string {
  return Number.isFinite(value) && Math.abs(value) < 1e15 ? String(Number(value.toFixed(9))) : '';
}

export function numbersIn(literals: string[]): number[] {
  const cleaned = literals.map((literal) => literal.replace(/^%|%$/g, '').replace(/^(-?)\./, '$10.'));
  return cleaned.filter((text) => /^-?\d+\.?\d*(e[+-]?\d+)?$/i.test(text)).map(Number);
}

/** A long number and its neighbours, which a JS number would round. */
function longNumbers(literal: string): string[] {
  if (!NUMBER.test(literal) || literal.length < 15) return [];
  const whole = BigInt(literal.split('.')[0] ?? 0);
  return [literal, ...[whole - 1n, whole, whole + 1n].map(String)];
}

/** The constants themselves, then the values next to them, then those that arithmetic may turn into them. */
export function numberCandidates({ literals }: Hint): string[][] {
  const numbers = numbersIn(literals);
  const near = numbers.flatMap((n) => [
    ...[1, 0.01, 0.5, 0.1, 0.001].flatMap((step) => [n + step, n - step]),
    Math.floor(n),
    Math.ceil(n),
  ]);
  const few = [...new Set(numbers)].slice(0, 4);
  const mixed = few.flatMap((a, i) => few.flatMap((b, j) => (i === j ? [] : [a + b, a - b, a * b, a / b])));
  const derived = [
    ...mixed.flatMap((n) => [n, Math.floor(n), Math.floor(n) + 1, Math.ceil(n) - 1]),
    ...numbers.flatMap((n) => [-n, n * 2, n / 2, Math.floor(n / 2) + 1, n + 2, n * 2 + 1]),
    // A small constant may be a number of digits.
    ...few.flatMap((n) => (Number.isInteger(n) && n > 3 && n < 13 ? 10 ** n : [])),
  ];
  return [
    [...numbers.map(numberText), ...literals.flatMap(longNumbers), ...literals.filter(isSpecialNumber)],
    near.map(numberText),
    derived.map(numberText),
  ];
}

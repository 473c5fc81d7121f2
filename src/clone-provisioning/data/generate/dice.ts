import { createHash } from 'node:crypto';
import { quoteLiteral } from '../../../sql/quote.js';
import { spelling } from '../../../sql/spelling.js';

const PRIME = 2_147_483_647;

/** The number of the row being made, from 1. */
export const ROW = 'g.i';
/** The same on a row's first try, and past the last row on later tries. */
export const FIRST_TRY_ROW = 'g.k';
export const TRY = 'g.t';

/** SQL for a whole number from 0 to below `count`. It depends only on the seed, the label, the row and the try. */
export type Draw = (label: string, count: number | string) => string;

/** The columns that `Draw` needs, from a row number and a try. */
export function diceColumns(row: string, attempt = '0', rows = 0): string {
  const k = `(CAST(${row} AS bigint) + ${attempt} * ${rows})`;
  return `CAST(${row} AS bigint) AS i, ${attempt} AS t, ${k} AS k, ${k} * ${k} % ${PRIME} AS j`;
}

/** Rows `from` to `to`, each tried `tries` times, as the source `g`. */
export function series(from: number, to: number, tries = 1): string {
  const { series: numbers, unmerged } = spelling();
  const rows = numbers(from, to, 's', 'n');
  if (tries === 1) return `(SELECT ${diceColumns('n')} FROM ${rows} ${unmerged}) AS g`;
  return `(SELECT ${diceColumns('n', 'attempt', to)} FROM ${rows}, ${numbers(0, tries - 1, 'a', 'attempt')} ${unmerged}) AS g`;
}

export function hashOf(...parts: (string | number)[]): Buffer {
  return createHash('sha256').update(parts.join('\0')).digest();
}

/** A quadratic modulo a prime: plain arithmetic gives the same rows on every engine and version, as random() would not. */
export function dice(seed: number, table: string): Draw {
  return (label, count) => {
    const hash = hashOf(seed, table, label);
    const [a, b, c] = [0, 4, 8].map((at) => hash.readUInt32BE(at) >>> 2);
    return `((g.j * ${a} + g.k * ${b} + ${c}) % ${PRIME} % ${count})`;
  };
}

/** SQL for one of `values`, as text, by a whole number that is not negative. */
export function pick(values: string[], index: string): string {
  if (values.length === 1) return `CAST(${quoteLiteral(values[0] ?? null)} AS text)`;
  return spelling().pick(values, `${index} % ${values.length}`);
}

/** True for about this share of the rows. */
export function chance(draw: Draw, label: string, share: number): string {
  return `${draw(label, 10_000)} < ${Math.round(share * 10_000)}`;
}

import { SqlError, type Clone } from '../../../clone-provisioning/engine.js';
import { COMPARISONS, comparisonsIn } from '../../../sql/operators.js';
import { tryParse, type Node } from '../../../sql/parse.js';
import { SpanFinder, trySpans } from '../../../sql/spans.js';
import { spelling } from '../../../sql/spelling.js';
import { walk } from '../../../sql/walk.js';
import { tokensOf } from '../../../sql/words.js';
import type { Field, Grid } from '../model/model.js';
import { Random } from '../model/random.js';
import { PLAIN_MOMENTS } from '../values/moments.js';
import { numbersIn, numberText } from '../values/numbers.js';
import { fits, valueFamily, valueSql } from '../values/value.js';
import { queryEach } from './evaluate.js';

/** Values for all fields, of which one is moved, and the last two places tried for it with their gaps. */
interface Guess {
  values: string[];
  tried: [at: number, gap: number][];
}

/** One comparison of a grid as its left side minus its right, to be brought to zero by moving one field. */
interface Equation {
  grid: Grid;
  gap: string;
  unknown: number;
  guesses: Guess[];
}

const MAX_EQUATIONS = 8;
const MAX_GUESSES = 120;
const MAX_SOLUTIONS = 12;
const STARTS = [1, 10_000];
const ROUNDS = 6;
const ROUND_NUMBERS = [1, 2, 3, 4, 5, 7, 8, 10, 12, 20, 25, 40, 50, 100, 200, 500, 1000, 2000, 10_000];
const ARITHMETIC = ['*', '/', '+', '-', '^'];

export const isNumber = ({ type }: Field): boolean =>
  !type.isArray && ['integer', 'decimal'].includes(valueFamily(type));

const isMoment = ({ type }: Field): boolean => !type.isArray && ['date', 'timestamp'].includes(valueFamily(type));

export function stepOf({ type }: Field): number {
  return valueFamily(type) === 'integer' ? 1 : 10 ** -Math.min(type.scale ?? 2, 4);
}

function gapsIn(expression: string): string[] {
  const sql = `SELECT ${expression}`;
  const spans = new SpanFinder(sql);
  const text = (node: Node): string => sql.slice(spans.expression(node).start, spans.expression(node).end);
  const gaps: string[] = [];
  walk(tryParse(sql), (node) => {
    for (const { left, operator, right } of comparisonsIn(node)) {
      const sides = (COMPARISONS.includes(operator) && trySpans(() => [text(left), text(right)])) || [];
      if (tokensOf(sides).some((sign) => ARITHMETIC.includes(sign))) gaps.push(`(${sides.join(') - (')})`);
    }
  });
  return gaps;
}

/** A product of whole numbers, or of one and a price, can meet a constant only by its divisors. */
function divisors(n: number): number[] {
  const found: number[] = [];
  for (let i = 2; Number.isInteger(n) && i * i <= Math.min(n, 1e10); i++) if (n % i === 0) found.push(i, n / i);
  return found.slice(-40);
}

function guessesFor({ fields, hints }: Grid, random: Random): Guess[] {
  const own = numbersIn(hints.flatMap(({ literals }) => literals)).map(Math.abs);
  const pooled = numbersIn(fields[0]?.pool.hints.flatMap(({ literals }) => literals) ?? []).slice(0, 12);
  const known = [
    ...new Set([
      ...own.flatMap((n) => divisors(Number.isInteger(n) ? n : Math.round(n * 100))),
      ...pooled.flatMap((n) => [n, n + 1, n * 2]),
      ...ROUND_NUMBERS,
    ]),
  ];
  const axes = fields.map(({ type }) => known.map(numberText).filter((text) => text !== '0' && fits(text, type)));
  const count = fields.length === 1 ? 1 : Math.min(MAX_GUESSES, known.length ** (fields.length - 1));
  return Array.from({ length: count }, (_, i) => {
    // No two alike, since the days between them may be a divisor.
    const days = random.shuffled(PLAIN_MOMENTS.filter((text) => !text.includes(':')));
    const values = axes.map((axis, at) =>
      isNumber(fields[at] as Field) ? (fields.length > 2 ? random.pick(axis) : axis[i]) : days[at],
    );
    return { values: values.map((value) => value ?? '1'), tried: [] };
  });
}

/** The secant's root, in the field's own steps. It is exact at once where the gap is linear, as in a product. */
function nextPlace({ tried }: Guess, field: Field): number {
  if (tried.length < STARTS.length) return STARTS[tried.length] ?? NaN;
  const [[a, gapA] = [0, 0], [b, gapB] = [0, 0]] = tried.slice(-2);
  const root = Math.round((b - (gapB * (b - a)) / (gapB - gapA)) / stepOf(field)) * stepOf(field);
  return gapB !== 0 && root !== 0 && root !== b && fits(numberText(root), field.type) ? root : NaN;
}

function measureSql({ grid: { fields }, gap, unknown }: Equation, guesses: Guess[]): string {
  // Wide types, so that a wild guess can't overflow and spoil the others.
  const types = fields.map(({ type }) => (valueFamily(type) === 'integer' ? 'int8' : type.baseType));
  const rows = guesses.map((guess, n) => {
    const values = guess.values.with(unknown, numberText(nextPlace(guess, fields[unknown] as Field)));
    return `(${n}, ${values.map((value, i) => spelling().cast(valueSql(value, (fields[i] as Field).type), types[i] ?? '')).join(', ')})`;
  });
  const names = ['n', ...fields.map((_, i) => `v${i}`)];
  return `SELECT ${gap} FROM ${spelling().named(`VALUES ${rows.join(', ')}`, 'guess', names.join(', '))} ORDER BY n`;
}

/** Offers the grid some of the best guesses, of all sizes, each with the values beside it. */
function offer({ grid, unknown, guesses }: Equation): void {
  const ends = guesses.flatMap(({ values, tried }) => {
    const [at = NaN, gap = NaN] = tried.toSorted((a, b) => Math.abs(a[1]) - Math.abs(b[1]))[0] ?? [];
    return Number.isFinite(gap) && (gap === 0 || tried.length > STARTS.length) ? { values, at, gap } : [];
  });
  const exact = ends.filter(({ gap }) => gap === 0);
  const chosen = (exact.length > 0 ? exact : ends).sort((a, b) => a.at - b.at);
  const stride = Math.ceil(chosen.length / MAX_SOLUTIONS);
  for (const { values, at } of chosen.filter((_, i) => i % stride === 0))
    grid.extraAxes.push(
      grid.fields.map((field, i) => {
        const near =
          i === unknown ? [0, -1, 1].map((steps) => numberText(at + steps * stepOf(field))) : [values[i] ?? ''];
        const texts = near.filter((text) => fits(text, field.type));
        for (const text of texts) field.rare.add(text);
        return texts;
      }),
    );
}

/**
 * Finds values that put a changed comparison such as `price / weight < 0.37` exactly on its bound. The engine measures
 * each guess, so rounding and whole-number division mean what they mean there.
 */
export async function solveBounds(clone: Clone, grids: Grid[]): Promise<void> {
  const random = new Random(1);
  const equations = grids
    .filter(({ fields }) => fields.every((field) => isNumber(field) || isMoment(field)))
    .flatMap((grid) =>
      [...new Set(grid.changed.flatMap(gapsIn))].flatMap((gap) =>
        grid.fields.flatMap((field, unknown) => (isNumber(field) ? { grid, gap, unknown } : [])).slice(0, 3),
      ),
    )
    .slice(0, MAX_EQUATIONS)
    .map((one): Equation => ({ ...one, guesses: guessesFor(one.grid, random) }));
  for (let round = 0; round < ROUNDS; round++) {
    const open = equations.flatMap((equation) => {
      const field = equation.grid.fields[equation.unknown] as Field;
      const guesses = equation.guesses.filter((one) => one.tried.length === round && !isNaN(nextPlace(one, field)));
      return guesses.length > 0 ? { equation, field, guesses } : [];
    });
    const results = await queryEach(
      clone,
      open.map(({ equation, guesses }) => measureSql(equation, guesses)),
    );
    open.forEach(({ field, guesses }, i) => {
      const result = results[i];
      if (!result || result instanceof SqlError) return;
      guesses.forEach((guess, n) => guess.tried.push([nextPlace(guess, field), Number(result.rows[n]?.[0] ?? NaN)]));
    });
  }
  equations.forEach(offer);
}

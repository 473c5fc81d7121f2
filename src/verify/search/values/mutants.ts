import type { Field, Hint } from '../model/model.js';
import type { Random } from '../model/random.js';
import { hourlyMoments } from './moments.js';
import { numbersIn, numberText } from './numbers.js';
import { fits, valueFamily } from './value.js';

const NEARBY = 120;
const TEXTS = 300;
const ODD_CHARACTERS = ['\t', '\n', ' ', 'é', 'É', 'A', '0', '9', '_', '.', '-', '/'];

/** Every whole number near a constant, which meets tests of a remainder, a bit or a digit together with a bound. */
function numbers(literals: string[]): string[] {
  const largest = [...new Set(numbersIn(literals).map(Math.round))].sort((a, b) => Math.abs(b) - Math.abs(a));
  return largest
    .slice(0, 3)
    .flatMap((n) => Array.from({ length: NEARBY * 1.25 }, (_, i) => numberText(n + (i < NEARBY ? i : NEARBY - i))));
}

function texts(parents: string[], literals: string[], random: Random): string[] {
  const next = numbersIn(literals).flatMap((n) => [n + 1, n - 1].map(numberText));
  const words = literals.flatMap((text) => text.match(/[\p{L}\d]{2,}/gu) ?? []);
  const pieces = [...literals.map((text) => text.replaceAll('%', '')), ...next, ...words].filter(Boolean);
  const piece = (): string => random.pick(pieces.length > 0 && random.chance(0.7) ? pieces : ODD_CHARACTERS);
  const edits: ((text: string, part: string, at: number) => string)[] = [
    (text, part) => part + text,
    (text, part) => text + part,
    (text, part) => `${text} ${part}`,
    (text, part) => part + text.slice(part.length),
    (text, part) => text.slice(0, -part.length) + part,
    (text, part, at) => text.slice(0, at) + part + text.slice(at),
    (text, part, at) => text.slice(0, at) + part + text.slice(at + part.length),
    (text, _, at) => text.slice(0, at) + text.slice(at + 1),
    (text, _, at) => text.slice(0, at) + random.pick(parents).slice(at),
    (_, part) => `${part} ${piece()}`,
  ];
  return Array.from({ length: TEXTS }, () => {
    const text = random.pick(random.chance(0.8) || pieces.length === 0 ? parents : pieces);
    return random.pick(edits)(text, piece(), random.below(text.length + 1));
  }).filter((text) => !/\p{Surrogate}/u.test(text));
}

/** Further values for a field, made from those that it has and from the constants of its tests. */
export function mutantsOf({ type }: Field, parents: string[], hints: Hint[], random: Random): string[] {
  const literals = hints.flatMap((hint) => hint.literals);
  const family = type.isArray || parents.length === 0 ? 'other' : valueFamily(type);
  const isNumber = family === 'integer' || family === 'decimal';
  const moments = family === 'timestamp' ? hourlyMoments() : [];
  const found = family === 'text' ? texts(parents, literals, random) : isNumber ? numbers(literals) : moments;
  return [...new Set(found)].filter((value) => fits(value, type));
}

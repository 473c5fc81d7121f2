import { likeExample, regexExamples } from '../../../clone-provisioning/data/generate/text-values.js';
import type { Hint } from '../model/model.js';
import { numbersIn } from './numbers.js';

export const PLAIN_TEXTS = ['a', 'b', 'c', 'ab', 'abc', 'abd', '1', '2', '', 'A', 'a b', ' a', 'a ', 'Ab', 'a%', 'a_'];
/** For text that is cast, split or checked against a pattern that we can't read. */
export const SHAPED_TEXTS = [
  ...['10', '01', '0', '1.5', '-1', '2020-01-01', '2021-06-15', '2020-01-01 12:00:00', '1:30.500', 'true'],
  ...['a@a.co', 'b@a.co', 'a@b.co', 'a,b', 'a-b', 'a.b.c'],
  ...['AA', 'ABC', 'ba', 'aa', 'abcdefghijkl', 'é', 'a b c', 'a  b'],
];
const MAX_LENGTH = 1100;

function likeExamples(pattern: string): string[] {
  if (!/[%_]/.test(pattern)) return [];
  const filled = (text: string): string => likeExample(pattern.replace(/(?<!\\)%/g, text));
  return [likeExample(pattern), likeExample(pattern, 'a'), filled('a'), filled(' '), pattern.replace(/[%\\]/g, '')];
}

/** Samples of a regular expression, and the same with odd characters made plain, which it may or may not allow. */
function patternExamples(pattern: string): string[] {
  const posix = pattern.includes('%') ? pattern.replaceAll('%', '.*').replaceAll('_', '.') : pattern;
  const samples = regexExamples(posix.replace(/\\[mMy]/g, ''), 24, 1).sort((a, b) => a.length - b.length);
  const plainer = (text: string): string =>
    text.replace(/[^a-z0-9]/g, (char, at: number) => (pattern.includes(char) ? char : 'abc'.charAt(at % 3)));
  const shortest = samples.slice(0, 8);
  const near = shortest
    .slice(0, 2)
    .flatMap((text) => [`${text}a`, `a${text}`, `a${text}b${text}c`, text.toUpperCase(), text.toLowerCase()]);
  return [...shortest.map(plainer), ...shortest, ...near].filter((text) => !text.includes('\0'));
}

/** Dates kept as text, around a year, a month or a day that the statement names. */
function dateTexts(literal: string): string[] {
  if (/^(19|20)\d\d-?$/.test(literal)) return ['01-01', '06-15', '12-31'].map((day) => `${literal.slice(0, 4)}-${day}`);
  if (/^\d{4}-\d\d-?$/.test(literal)) return ['01', '28'].map((day) => `${literal.slice(0, 7)}-${day}`);
  if (/^\d{4}-\d\d-\d\d$/.test(literal)) return [`${literal} 12:00:00`, literal.slice(0, 4)];
  return /^\d\d$/.test(literal) ? [`2020-${literal}-01`, `2020-01-${literal}`, `2020${literal}`] : [];
}

export function textCandidates({ literals, hasRegex }: Hint): string[][] {
  const exact = literals.flatMap((text) => [...likeExamples(text), ...(hasRegex ? patternExamples(text) : []), text]);
  const cores = [...new Set(literals.map((text) => likeExample(text)))];
  const near = cores.flatMap((text) => [
    ...dateTexts(text),
    ...[`${text}a`, `a${text}`, text.slice(0, -1), text.toLowerCase(), text.toUpperCase(), `${text} `, ` ${text}`],
    ...[`a${text}b`, `a${text}b${text}c`, text + text],
  ]);
  const lengths = numbersIn(literals).filter((n) => Number.isInteger(n) && n > 0 && n < MAX_LENGTH);
  const sized = lengths.flatMap((n) => [n - 1, n, n + 1].flatMap((size) => ['a'.repeat(size), `${'a'.repeat(size)}b`]));
  // Bytes and characters part ways only on a letter that takes two.
  const wide = lengths.map((n) => 'é'.repeat(n));
  // For substr(column, n, …) = 'text' and split_part(column, 'separator', n) = 'text'.
  const placed = lengths.filter((n) => n <= 30).flatMap((n) => cores.map((text) => 'a'.repeat(n - 1) + text));
  const few = cores.filter((text) => text && !lengths.includes(Number(text))).slice(0, 3);
  const joined = few.flatMap((a) => few.flatMap((b) => (a === b ? [] : [`a${a}${b}`, `${b}${a}a`, `a${a}a${a}${b}`])));
  const numeric = numbersIn(literals).flatMap((n) => [String(n + 1), String(n - 1)]);
  return [exact, near, [...sized, ...wide, ...numeric, ...placed, ...joined]];
}

/** Texts that meet the patterns of two conditions at once. */
export function combinedTexts(hints: Hint[]): string[] {
  const patterns = hints.flatMap(({ literals }) => literals.filter((text) => text.includes('%')));
  const cores = [...new Set(patterns.map((pattern) => likeExample(pattern)))].slice(0, 5);
  const digits = hints.flatMap(({ literals }) => literals.filter((text) => /^\d+$/.test(text)));
  const [years, months] = [4, 2].map((length) => digits.filter((text) => text.length === length).slice(0, 3));
  return [
    ...cores.flatMap((a) => cores.flatMap((b) => (a === b ? [] : [a + b]))),
    ...(cores.length > 2 ? [cores.join('')] : []),
    ...(years ?? []).flatMap((year) => (months ?? []).flatMap((month) => [`${year}-${month}-01`, year + month])),
  ];
}

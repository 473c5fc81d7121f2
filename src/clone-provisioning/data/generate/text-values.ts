import RandExp from 'randexp';
import { quoteLiteral } from '../../../sql/quote.js';
import { hasFewValues, plainName, valueIndex, type Recipes } from './column-brief.js';
import { hashOf, pick } from './dice.js';
import { valuesOf, type Mention } from './mentions.js';
import { spelling } from '../../../sql/spelling.js';

export const WORDS = [
  'amber',
  'brook',
  'cedar',
  'delta',
  'ember',
  'fjord',
  'grove',
  'haven',
  'inlet',
  'jetty',
  'knoll',
];
const LENGTH_FUNCTIONS = ['length', 'char_length', 'character_length', 'octet_length', 'len'];
const POSIX_CLASSES: Record<string, string> = {
  alpha: 'a-zA-Z',
  alnum: 'a-zA-Z0-9',
  digit: '0-9',
  upper: 'A-Z',
  lower: 'a-z',
  space: ' ',
  xdigit: '0-9a-f',
};

export function isAboutLength({ via = '' }: Mention): boolean {
  return LENGTH_FUNCTIONS.includes(via);
}

/** A text that a LIKE pattern matches, with `filler` for its last `%`. */
export function likeExample(pattern: string, filler = ''): string {
  const last = pattern.lastIndexOf('%');
  return pattern.replace(
    /\\(.)|[%_]/g,
    (found, escaped: string | undefined, at: number) => escaped ?? (found === '_' ? 'a' : at === last ? filler : ''),
  );
}

export function regexExamples(pattern: string, count: number, seed: number): string[] {
  try {
    const maker = new RandExp(
      pattern.replace(/^\(\?i\)/, '').replace(/\[:(\w+):\]/g, (_, name: string) => POSIX_CLASSES[name] ?? 'a'),
    );
    let state = hashOf(seed, pattern).readUInt32BE() >>> 2;
    maker.max = 6;
    maker.randInt = (from, to) => from + ((state = (state * 48_271) % 2_147_483_647) % (Math.min(to - from, 200) + 1));
    // Nested counts could ask for gigabytes.
    const longest = [...pattern.matchAll(/\{(\d+)/g)].reduce(
      (product, [, least]) => product * Math.max(1, Number(least)),
      1,
    );
    return longest > 1e6 ? [] : [...new Set(Array.from({ length: count }, () => maker.gen()))];
  } catch {
    // PostgreSQL's patterns are not all JavaScript's.
    return [];
  }
}

/** `index` in base 26, for columns too short for a word and a number. */
function letters(index: string, length: number): string {
  const places = Array.from(
    { length },
    (_, i) => `substr('ABCDEFGHIJKLMNOPQRSTUVWXYZ', 1 + CAST(floor((${index} - 1) / ${26 ** i}) AS integer) % 26, 1)`,
  );
  return `(${places.reverse().join(' || ')})`;
}

export const textValues: Recipes = (brief) => {
  const { column, rules, aims, draw, uniqueIndex, rows, seed } = brief;
  const [name, index] = [plainName(column), valueIndex(brief)];
  const lengths = rules.filter(isAboutLength);
  const least = Math.min(10_000, Math.max(0, ...valuesOf(lengths, 'above', 'equals').map(Number)));
  const most = Math.min(
    column.maxLength ?? Infinity,
    ...valuesOf(lengths, 'below', 'equals').map(Number).filter(Boolean),
  );
  const numbered = (before: string, after = ''): string =>
    `(${quoteLiteral(before)} || ${index}${after && ` || '${after}'`})`;
  const [email, url] = [numbered('user', '@example.com'), numbered('https://example.com/')];
  const digits = `substr('${'0'.repeat(Math.min(most, Math.max(least, 10)))}' || ${index}, length(CAST(${index} AS text)) + 1)`;
  const short = letters(index, Math.min(most, 4));
  // Columns that statements join must share values, whatever each is called.
  const stem = aims.some(({ kind }) => kind === 'joined') ? 'key' : (name.match(/[a-z]+/g)?.at(-1) ?? 'text');
  const plain = most < 6 ? short : numbered(stem.slice(0, Math.min(most - 5, 20)));
  const prose = `(${pick(WORDS, draw('first', WORDS.length))} || ' ' || ${pick(WORDS, draw('second', WORDS.length))} || ' ' || ${index})`;
  const byName: [RegExp, number, string][] = [
    [/email/, 21, email],
    [/ur[li]$|link$|website$/, 25, url],
    [/phone|mobile|zip|postal/, 5, digits],
    [/comment$|body|content$|description|notes?$|text$|title|summary|message$/, 17, prose],
  ];
  const usual =
    byName.find(([pattern, room]) => pattern.test(name) && most >= room && !hasFewValues(column))?.[2] ?? plain;
  const padded = (value: string): string =>
    least > 2 ? `(${value} || substr('${'x'.repeat(least)}', length(${value}) + 1))` : value;
  const patterns = rules.filter((rule) => !isAboutLength(rule));
  const examples = [
    ...valuesOf(patterns, 'regex').map((pattern) =>
      regexExamples(pattern, uniqueIndex ? Math.min(rows * 2, 2000) : 60, seed),
    ),
    ...valuesOf(patterns, 'like').map((pattern) =>
      Array.from({ length: 200 }, (_, i) => likeExample(pattern, `x${i}`)),
    ),
  ].map((some) => some.filter((text) => text.length <= most));
  const others = [email, url, `upper(${plain})`, short, `lower(${short})`, digits, spelling().hexDigits(index)];
  const fromPatterns = examples.filter((some) => some.length > 0).map((some) => pick(some, index));
  const styled = {
    usual,
    'other words': most < 6 ? short : numbered('z'),
    'dotted numbers': numbered('1.0.'),
    digits,
  };
  return [...[usual === plain ? styled[brief.style] : usual, ...others].map(padded), ...fromPatterns];
};

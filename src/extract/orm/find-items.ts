import { lineFinder } from '../../sql/lines.js';
import { expressionAround } from './expression.js';
import type { Lines, OrmKind, OrmPlace } from './orm-change.js';
import {
  ancestorsOf,
  childrenOf,
  codeOf,
  functionOf,
  withDescendants,
  wordsOf,
  type Token,
  type Unit,
} from './read/units.js';
import type { Sign } from './signs.js';
import { guardsOf, Variables } from './variables.js';

/** One call, one member of a model or one step of a migration, in one revision. */
export interface OrmItem {
  orm: string;
  kind: OrmKind;
  place: OrmPlace;
  /** The names of the classes and functions around it. */
  owner: string;
  /** Its code, and that of the variables and conditions that go into it. */
  words: string[];
}

interface Match {
  sign: Sign;
  unit: Unit;
  tokens: Token[];
}

/** Imports, and the tests that Rust keeps beside the code. */
const LEFT_OUT =
  /^(#\[(cfg\(test\)|(\w+::)?test\b)|import\b|(pub )?use [\w\\]+(::|\\)|using [\w.]+;|from [\w.]+ import\b|alias |package )/;
/** Raw SQL is run as it is, and the others are not stored. */
const NO_MEMBER = /\bnativeQuery=true|\b(static|const|transient|Transient|NotMapped|companion)\b|^["']/;

function hitsIn(
  unit: Unit,
  code: string,
  offsets: number[],
  signs: Sign[],
): { sign: Sign; first: number; last: number }[] {
  const tokenAt = (offset: number): number => offsets.findLastIndex((start) => start <= offset);
  return signs.flatMap((sign) =>
    sign.find(code).flatMap(({ start, end }) => {
      const first = tokenAt(start);
      return unit.tokens[first]?.isString && offsets[first] !== start ? [] : { sign, first, last: tokenAt(end - 1) };
    }),
  );
}

function matchesIn(units: Unit[], signs: Sign[], bareArguments: boolean, model?: Sign): Match[] {
  return units.flatMap((unit): Match[] => {
    const { tokens } = unit;
    const { code, offsets } = codeOf(tokens);
    if (LEFT_OUT.test(code)) return [];
    const hits = hitsIn(unit, code, offsets, signs);
    const isMethod = unit.isFunction && tokens.some(({ block, isCallback }) => block && !isCallback);
    const isField = model && !isMethod && !unit.isClass && !NO_MEMBER.test(code);
    const sign = hits.find((hit) => hit.sign.kind !== 'call')?.sign ?? (isField ? model : undefined);
    if (sign && !unit.isClass) return [{ sign, unit, tokens }];
    if (sign) {
      const header = { sign, unit, tokens: tokens.filter(({ block }) => !block) };
      return [header, ...matchesIn(childrenOf(unit), signs, bareArguments, sign)];
    }

    const calls: Match[] = [];
    const ranges = hits.map((hit) => ({ ...hit, range: expressionAround(tokens, hit.first, hit.last, bareArguments) }));
    let covered = 0;
    for (const { sign, range } of ranges.sort((a, b) => a.range[0] - b.range[0] || b.range[1] - a.range[1])) {
      const [start, end] = range;
      if (start < covered) calls.at(-1)?.tokens.push(...tokens.slice(covered, end));
      else if (start < end) calls.push({ sign, unit, tokens: tokens.slice(start, end) });
      covered = Math.max(covered, end);
    }
    const taken = new Set(calls.flatMap((call) => call.tokens));
    const rest = childrenOf({ tokens: tokens.filter((token) => !taken.has(token)) });
    return [...calls, ...matchesIn(rest, signs, bareArguments)];
  });
}

/** The ORM code among the units of a file. */
export function findItems(file: string, text: string, units: Unit[], signs: Sign[], bareArguments = false): OrmItem[] {
  const matches = matchesIn(units, signs, bareArguments);
  if (matches.length === 0) return [];
  const [lineOf, variables] = [lineFinder(text), new Variables(withDescendants(units))];
  const linesOf = (tokens: Token[]): Lines => ({
    line: lineOf(tokens[0]?.start ?? 0),
    endLine: lineOf((tokens.at(-1)?.end ?? 1) - 1),
  });
  // A value that is nothing but ORM code is an item by itself.
  const apart = new Set(matches.flatMap(({ unit, tokens }) => (tokens.length * 2 > unit.tokens.length ? unit : [])));

  return matches.map(({ sign: { orm, kind }, unit, tokens }) => {
    const isStep = kind === 'call' && variables.isStep(unit);
    const own = isStep ? [...guardsOf(unit), ...unit.tokens] : tokens;
    const feeding = unit.isClass ? [] : variables.feeding(tokens, unit, (other) => apart.has(other));
    const around = unit.isFunction && unit.name ? unit : functionOf(unit);
    const owners = [unit, ...ancestorsOf(unit)].filter(
      ({ isFunction, isClass, parent }) => isFunction || isClass || !parent,
    );
    return {
      orm,
      kind,
      place: { file, ...linesOf(tokens), within: kind === 'call' && around ? linesOf(around.tokens) : null },
      owner: owners
        .flatMap(({ name }) => name ?? [])
        .reverse()
        .join('.'),
      words: wordsOf([...own, ...feeding.flatMap((other) => [...guardsOf(other), ...other.tokens])]),
    };
  });
}

import type { Hint } from '../model/model.js';
import type { Random } from '../model/random.js';
import { arrayElements, NUMBER } from './value.js';

export const PLAIN_DOCUMENTS = ['{}', '{"a": 1}', '{"a": 2}', '[]', '[1]', '[1, 2]', '{"a": null}', 'null', '1', '"a"'];

type Json = unknown;
const MAX_DEPTH = 5;
const MERGES = 40;

const isObject = (value: Json): value is Record<string, Json> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function parsed(text: string): Json[] {
  try {
    return [JSON.parse(text)];
  } catch {
    return [];
  }
}

/** A literal as the steps and values in it: `{a,b}` is a path, and so is `$.a.b ? (@ > 1)`. */
function steps(literal: string): string[] {
  if (/^(strict |lax )?\$/.test(literal))
    return (literal.match(/(?<=\.)\w+\b(?!\()|(?<=")[^"]*(?=")|(?<![\w.])\d[\d.]*|true|false/g) ?? []).map(String);
  const elements = arrayElements(literal);
  return elements.length ? elements : [literal];
}

/** What a literal may stand for at the end of a path: itself, as text or not, and its neighbours. */
function leaves(text: string): Json[] {
  const near = NUMBER.test(text) ? [Number(text) + 1, Number(text) - 1, Number(text) + 0.5] : [];
  const lists = /^\d\d?$/.test(text) ? [0, 1].map((more) => new Array<Json>(Number(text) + more).fill(1)) : [];
  return [...parsed(text), text.replaceAll('%', ''), ...near, [text], ...lists];
}

/** For `value * 3 > 1500` and its like, the numbers that the arithmetic turns into the bound. */
function undone(literals: string[]): number[] {
  const [by = NaN, bound = NaN] = literals.map((text) => (NUMBER.test(text) ? Number(text) : NaN));
  return [bound / by, bound * by, bound - by, bound + by].filter(Number.isFinite);
}

function nested(path: string[], leaf: Json, listAt = -1, times = 1): Json {
  return path.reduceRight((inner: Json, step, i) => {
    const level = /^\d$/.test(step) ? [...new Array<Json>(Number(step)).fill('a'), inner] : { [step]: inner };
    return i === listAt ? new Array<Json>(times).fill(level) : level;
  }, leaf);
}

/** Documents that hold more or less than one that is tested for containment. */
function variations(document: Json): Json[] {
  if (Array.isArray(document)) return [[...document, 'z'], document.toReversed(), ...document.map((item) => [item])];
  if (!isObject(document)) return [];
  const changed = Object.entries(document).flatMap(([key, value]) => [
    { [key]: value },
    ...[...variations(value), typeof value === 'string' ? [value] : JSON.stringify(value), null].map((other) => ({
      ...document,
      [key]: other,
    })),
  ]);
  return [{ ...document, z: 1 }, ...changed];
}

/** The literals of an expression are read as a path up to some point, and as values after it. */
function documentsFor({ literals }: Hint): Json[][] {
  const whole = literals.filter((text) => /^\s*[[{]/.test(text)).flatMap(parsed);
  const all = literals.flatMap(steps).filter((text) => !/^\s*[[{]/.test(text) || parsed(text).length > 0);
  const [aimed, odd]: [Json[], Json[]] = [[...whole], whole.flatMap(variations)];
  for (let depth = Math.min(all.length, MAX_DEPTH); depth > 0; depth--) {
    const path = all.slice(0, depth);
    if (path.some((step) => /^\s*[[{]/.test(step))) continue;
    const values = [...all.slice(depth, depth + 3).flatMap(leaves), ...undone(all.slice(depth, depth + 2))];
    const ends = values.length ? values : ['a', 1, true];
    aimed.push(...ends.map((leaf) => nested(path, leaf)));
    odd.push(...[null, 'a', 1, '', false, {}, [], [1, 2], ['a', 'a'], 10, 9].map((leaf) => nested(path, leaf)));
    for (let listAt = 0; listAt < depth; listAt++)
      aimed.push(...ends.slice(0, 3).flatMap((leaf) => [1, 2].map((times) => nested(path, leaf, listAt, times))));
  }
  odd.push(Object.fromEntries(all.map((key) => [key, 1])), all, ...all.flatMap((key) => [{ [key]: 1 }, [key]]));
  return [aimed, odd];
}

function merged(a: Json, b: Json, random: Random): Json {
  if (Array.isArray(a) && Array.isArray(b))
    return isObject(a[0]) && random.chance(0.5) ? [merged(a[0], b[0], random), ...a.slice(1)] : [...a, ...b];
  if (!isObject(a) || !isObject(b)) return a;
  const shared = Object.keys(a).filter((key) => key in b);
  return { ...b, ...a, ...Object.fromEntries(shared.map((key) => [key, merged(a[key], b[key], random)])) };
}

export function documentCandidates(hint: Hint): string[][] {
  return documentsFor(hint).map((tier) => tier.map((document) => JSON.stringify(document)));
}

/** Merges one document from each list, many times over. A list holds those that pass one test. */
export function mergedDocuments(lists: string[][], random: Random): string[] {
  return Array.from({ length: lists.length > 1 ? MERGES * 2 : 0 }, () => {
    const parts = random.shuffled(lists).filter((_, i) => i === 0 || random.chance(0.85));
    return JSON.stringify(parts.flatMap((list) => parsed(random.pick(list))).reduce((a, b) => merged(a, b, random)));
  });
}

/** Documents that may meet several conditions at once, or hold several elements. */
export function combinedDocuments(hints: Hint[], random: Random): string[] {
  const lists = hints.map(documentsFor).filter(([aimed = []]) => aimed.length > 0);
  return Array.from({ length: lists.length ? MERGES : 0 }, () => {
    const chosen = random.shuffled([...lists, random.pick(lists)]).filter((_, i) => i < 2 || random.chance(0.8));
    const parts = chosen.map(([aimed = [], odd = []]) => random.pick(random.chance(0.85) ? aimed : odd));
    return JSON.stringify(parts.reduce((a, b) => merged(a, b, random)));
  });
}

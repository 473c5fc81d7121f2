import type { Span } from '../../sql/text-edits.js';
import { holePart, textOf, type Part } from '../text/parts.js';
import type { LiteralPart } from './escapes.js';

/** One text that an expression can have. */
export interface Text {
  parts: LiteralPart[];
  /** The arm that was taken at each condition. Texts that disagree on one are never joined. */
  choices: Record<string, number>;
}

/** What is known of a string expression. */
export interface Value {
  texts: Text[];
  /** The code that builds it. */
  span: Span;
  /** A `list` has `ITEM_END` after each item. A `builder` can be changed by whoever is handed it. */
  type?: 'list' | 'builder' | 'number' | 'tagged';
  /** The tag of a tagged template. */
  tag?: string;
  /** The constant, key or function that holds it. */
  owner?: string;
  /** The variable that held it last. */
  variable?: string;
  /** There were too many branches to keep them all. */
  pruned?: boolean;
}

const ITEM_END: Part = { kind: 'text', text: '\uE002', start: 0, end: 0 };

const MAX_TEXTS = 16;
/** A string that is doubled again and again would fill the memory. */
const MAX_PARTS = 5000;
const MAX_LENGTH = 1_000_000;

export function valueOf(parts: Part[], span: Span): Value {
  return { texts: [{ parts, choices: {} }], span };
}

export function hole(code: string, span: Span): Value {
  return valueOf([holePart(code, span)], span);
}

/** The text of a value that has one, with no holes. */
export function constantOf(value: Value | null | undefined): string | null {
  const [only, another] = value?.texts ?? [];
  return only && !another && only.parts.every(({ kind }) => kind === 'text') ? textOf(only.parts) : null;
}

/** Keeps the first, the last, and enough others that each arm is taken once. */
function bounded(texts: Text[], span: Span, from: Value[]): Value {
  if (
    texts.some(
      ({ parts }) => parts.length > MAX_PARTS || parts.reduce((sum, { text }) => sum + text.length, 0) > MAX_LENGTH,
    )
  )
    return hole('a very long text', span);
  const pruned = texts.length > MAX_TEXTS || from.some((value) => value.pruned);
  if (texts.length <= MAX_TEXTS) return { texts, span, pruned };
  const seen = new Set<string>();
  const covering = texts.slice(0, -1).filter(({ choices }) => {
    const before = seen.size;
    for (const [condition, arm] of Object.entries(choices)) seen.add(`${arm} ${condition}`);
    return seen.size > before;
  });
  return { texts: [...covering.slice(0, MAX_TEXTS - 1), ...texts.slice(-1)], span, pruned };
}

function agree(a: Text['choices'], b: Text['choices']): boolean {
  return Object.entries(b).every(([condition, arm]) => (a[condition] ?? arm) === arm);
}

export function concat(values: Value[], span: Span): Value {
  return values.reduce(
    (left, right) => {
      const texts = left.texts.flatMap((a) =>
        right.texts
          .filter((b) => agree(a.choices, b.choices))
          .map((b) => ({ parts: [...a.parts, ...b.parts], choices: { ...a.choices, ...b.choices } })),
      );
      return bounded(texts, span, [left, right]);
    },
    valueOf([], span),
  );
}

/** The value after a branch, from its value in each arm. An arm with none adds nothing. */
export function either(condition: string, arms: (Value | undefined)[]): Value | null {
  const known = arms.filter((value) => value !== undefined);
  const [first] = known;
  if (!first || known.every((value) => value === first)) return first ?? null;
  const texts = arms.flatMap((value, arm) => {
    const choice = { [condition]: arm };
    const possible = (value?.texts ?? []).filter(({ choices }) => agree(choices, choice));
    return possible.map(({ parts, choices }) => ({ parts, choices: { ...choices, ...choice } }));
  });
  const spans = known.filter((value) => value.texts.some(({ parts }) => parts.length > 0)).map(({ span }) => span);
  const span = {
    start: Math.min(first.span.start, ...spans.map(({ start }) => start)),
    end: Math.max(first.span.end, ...spans.map(({ end }) => end)),
  };
  return { ...first, ...bounded(texts, span, known) };
}

/** Builds a value from each text of another. */
export function mapTexts(value: Value, span: Span, build: (parts: Part[]) => Value): Value {
  const built = value.texts.map(({ parts, choices }) =>
    concat([{ texts: [{ parts: [], choices }], span }, build(parts)], span),
  );
  return bounded(
    built.flatMap(({ texts }) => texts),
    span,
    [value, ...built],
  );
}

export function itemsOf(parts: Part[]): Part[][] {
  const items: Part[][] = [[]];
  for (const part of parts)
    if (part.text === ITEM_END.text) items.push([]);
    else items.at(-1)?.push(part);
  return items.filter((item, i) => i < items.length - 1 || item.length > 0);
}

export function listOf(items: Value[], span: Span): Value {
  return {
    ...concat(
      items.flatMap((item) => [item, valueOf([ITEM_END], span)]),
      span,
    ),
    type: 'list',
  };
}

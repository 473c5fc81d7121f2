import type { Span } from '../../sql/text-edits.js';

/** A run of SQL text with the span of the file that it came from. */
export interface Part extends Span {
  /** A `hole` is known only at run time. A `param` is a value that a tagged template binds. */
  kind: 'text' | 'hole' | 'param';
  /** For a hole or a param, the one character that stands for it. */
  text: string;
  /** The expression or marker behind a hole or a param. */
  code?: string;
}

/** Private-use characters, which the SQL lexer takes for letters. */
export const HOLE = '\uE000';
export const PARAM = '\uE001';

export function textPart(text: string, start: number, end = start + text.length): Part {
  return { kind: 'text', text, start, end };
}

export function holePart(code: string, { start, end }: Span): Part {
  return { kind: 'hole', text: HOLE, code, start, end };
}

export function textOf(parts: Part[]): string {
  return parts.map(({ text }) => text).join('');
}

/** The text with each hole and param as `${code}`. */
export function asWritten(parts: Part[]): string {
  return parts.map(({ kind, text, code }) => (kind === 'text' ? text : `\${${code}}`)).join('');
}

/** The parts behind a range of their text. */
export function sliceParts(parts: Part[], from: number, to = Infinity): Part[] {
  const slice: Part[] = [];
  let at = 0;
  for (const part of parts) {
    const [first, last] = [Math.max(from - at, 0), Math.min(to - at, part.text.length)];
    const isVerbatim = part.end - part.start === part.text.length;
    const span = isVerbatim && { start: part.start + first, end: part.start + last };
    if (first < last) slice.push({ ...part, ...span, text: part.text.slice(first, last) });
    if ((at += part.text.length) >= to) break;
  }
  return slice;
}

/** The span of the file behind a range of the text. A range past the end means the last character. */
export function originOf(parts: Part[], from: number, to = from + 1): Span {
  const slice = sliceParts(parts, from, to);
  const last = parts.at(-1)?.end ?? 1;
  return { start: slice[0]?.start ?? last - 1, end: slice.at(-1)?.end ?? last };
}

/** Puts other parts in the place of ranges of the text, given in order. */
export function replaceParts(parts: Part[], edits: (Span & { parts: Part[] })[]): Part[] {
  const kept = edits.flatMap((edit, i) => [...sliceParts(parts, edits[i - 1]?.end ?? 0, edit.start), ...edit.parts]);
  return [...kept, ...sliceParts(parts, edits.at(-1)?.end ?? 0)];
}

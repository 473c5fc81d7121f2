import type { Span } from '../../sql/text-edits.js';
import { textPart, type Part } from '../text/parts.js';
import type { Language, Literal } from './language.js';

/** A part that knows how its literal is written, so that other text can take its place. */
export type LiteralPart = Part & { literal?: Literal };

const ESCAPES: Record<Literal['escapes'], string> = {
  all: String.raw`\\(?:u\{[\da-fA-F]+\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[^])`,
  quote: String.raw`\\[\\']`,
  doubled: '""',
  none: '(?!)',
};
const LETTERS: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\n': '' };

function unescape(written: string, { keepsBackslash }: Language): string {
  const rest = written.slice(1);
  if (!written.startsWith('\\')) return rest;
  if (rest.length > 1) return String.fromCodePoint(Math.min(parseInt(rest.replace(/[ux{}]/g, ''), 16), 0x10ffff));
  if (keepsBackslash && !/[ntr\n\\'"$]/.test(rest)) return written;
  return LETTERS[rest] ?? (rest === 's' ? ' ' : rest);
}

/** The text that a stretch of a literal stands for. Each escape is a part of its own, which keeps offsets exact. */
export function decode(source: string, { start, end }: Span, literal: Literal, language: Language): LiteralPart[] {
  const pattern = new RegExp(ESCAPES[literal.escapes] + (literal.doubledBraces ? '|\\{\\{|\\}\\}' : ''), 'g');
  const parts: Part[] = [];
  let at = start;
  for (const { index, 0: written } of source.slice(start, end).matchAll(pattern)) {
    parts.push(textPart(source.slice(at, start + index), at));
    at = start + index + written.length;
    parts.push(textPart(unescape(written, language), start + index, at));
  }
  parts.push(textPart(source.slice(at, end), at));
  return parts.filter(({ text }) => text !== '').map((part) => ({ ...part, literal }));
}

/** Text as it is written inside this literal. What a raw literal can't hold is left for the caller to notice. */
export function encode(text: string, { escapes, close, multiline, doubledBraces }: Literal): string {
  const braced = doubledBraces ? text.replace(/[{}]/g, '$&$&') : text;
  if (escapes === 'none') return braced;
  if (escapes === 'doubled') return braced.replaceAll('"', '""');
  const escaped = braced.replaceAll('\\', '\\\\');
  const closed = /^\W/.test(close) ? escaped.replaceAll(close, close.replace(/./g, '\\$&')) : escaped;
  return multiline ? closed : closed.replaceAll('\n', '\\n');
}

import { lexemeAt } from '../../sql/lex.js';
import { originOf, PARAM, sliceParts, textOf } from '../text/parts.js';
import { encode, type LiteralPart } from './escapes.js';
import type { Literal } from './language.js';

const NUMBERED_PARAM = new RegExp(`(${PARAM}\\d+;)`);

/** Changes the line breaks of SQL that are outside its strings. Null when a `--` comment needs one that goes. */
function relayout(sql: string, breakFor: (indent: string) => string): string | null {
  let result = '';
  for (let at = 0; at < sql.length;) {
    const { kind, end } = lexemeAt(sql, at);
    const indent = sql[at] === '\n' ? (/^[ \t]*/.exec(sql.slice(at + 1))?.[0] ?? '') : null;
    if (kind === 'comment' && sql[at] === '-' && (end === sql.length || !breakFor('').includes('\n'))) return null;
    result += indent === null ? sql.slice(at, end) : breakFor(indent);
    at = end + (indent?.length ?? 0);
  }
  return result;
}

function fitLines(sql: string, parts: LiteralPart[], literal: Literal, source: string): string | null {
  if (!literal.multiline) return textOf(parts).includes('\n') ? sql : relayout(sql, () => ' ');
  // Heredocs and text blocks need every line to reach the margin.
  const start = parts[0]?.start ?? 0;
  const margin = /^[ \t]*/.exec(source.slice(source.lastIndexOf('\n', start) + 1, start))?.[0] ?? '';
  const kept = new Set(textOf(parts).match(/(?<=\n)[ \t]*/g));
  return relayout(sql, (indent) => `\n${indent.startsWith(margin) || kept.has(indent) ? '' : margin}${indent}`);
}

function commonLength(
  a: string,
  b: string,
  limit: number,
  charAt: (text: string, i: number) => string | undefined,
): number {
  let length = 0;
  while (length < limit && charAt(a, length) === charAt(b, length) && charAt(a, length) !== PARAM) length++;
  return length;
}

/**
 * The source with `sql` in the place of these parts. Only the stretch that differs is written anew, so joined
 * literals around it stay as they are. The caller checks the result by reading it back.
 */
export function spliceLiteral(source: string, parts: LiteralPart[], sql: string): string | null {
  const [old, first] = [textOf(parts), parts[0]?.literal];
  const isInOrder = parts.every((part, i) => part.literal && part.start >= (parts[i - 1]?.end ?? 0));
  const fitted = first && isInOrder ? fitLines(sql, parts, first, source) : null;
  if (!first || fitted === null) return null;
  const shortest = Math.min(old.length, fitted.length);
  // At least one old character is replaced, which gives the edit a place in a literal.
  const prefix = commonLength(old, fitted, shortest - 1, (text, i) => text[i]);
  const suffix = commonLength(old, fitted, shortest - 1 - prefix, (text, i) => text.at(-1 - i));
  const replaced: LiteralPart[] = sliceParts(parts, prefix, old.length - suffix);
  const { start, end } = originOf(parts, prefix, old.length - suffix);
  const literal = replaced[0]?.literal ?? first;
  const between = replaced.slice(1).map((part, i) => source.slice(replaced[i]?.end, part.start));
  if (between.some((gap) => !/^[\s"'`+.\\@]*$/.test(gap))) return null;
  const params = parts.filter(({ kind }) => kind === 'param');
  const written = fitted
    .slice(prefix, fitted.length - suffix)
    .split(NUMBERED_PARAM)
    .map((piece, i) => {
      const param = i % 2 === 1 ? params[parseInt(piece.slice(1))] : undefined;
      return param ? source.slice(param.start, param.end) : encode(piece, literal);
    });
  return source.slice(0, start) + written.join('') + source.slice(end);
}

import { lexemeAt } from '../../sql/lex.js';
import type { Span } from '../../sql/text-edits.js';

export interface LooseToken extends Span {
  /** In lower case. */
  text: string;
  isQuoted: boolean;
}

/** The words, strings and symbols of text that may not be valid SQL. */
export function looseTokens(text: string): LooseToken[] {
  const tokens: LooseToken[] = [];
  for (let start = 0; start < text.length;) {
    const { kind, end } = lexemeAt(text, start);
    if (kind !== 'space' && kind !== 'comment')
      tokens.push({ start, end, text: text.slice(start, end).toLowerCase(), isQuoted: kind === 'quoted' });
    start = end;
  }
  return tokens;
}

/** The text without comments, and with its strings and quoted names emptied. */
export function bareCode(text: string): string {
  let code = '';
  for (let start = 0; start < text.length;) {
    const { kind, end } = lexemeAt(text, start);
    code += kind === 'comment' ? ' ' : kind !== 'quoted' ? text.slice(start, end) : text[start] === '"' ? '""' : "''";
    start = end;
  }
  return code;
}

/** How deep the parentheses go. */
export function nestingOf(text: string): number {
  let [depth, deepest] = [0, 0];
  for (const char of bareCode(text)) {
    if (char === '(') deepest = Math.max(deepest, ++depth);
    if (char === ')') depth--;
  }
  return deepest;
}

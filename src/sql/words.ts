import { lexemes } from './lex.js';
import { plainLexemes } from './tokens.js';

const MAX_WORDS = 2000;
/** A body may hold a string that holds a statement. */
const MAX_QUOTE_DEPTH = 3;

/** The distinct words of any text, in lower case. In SQL, those of its strings and comments count too. */
export function wordsOf(text: string): string[] {
  const words = text.match(/[\p{L}_][\p{L}\p{N}_]*/gu) ?? [];
  return [...new Set(words.map((word) => word.toLowerCase()))].slice(0, MAX_WORDS);
}

/** The tokens of some SQL texts, with each name spelled as the catalog spells it. */
export function tokensOf(texts: string[]): string[] {
  return texts.flatMap(plainLexemes).map((word) => word.replaceAll('"', ''));
}

/** A statement's first words and signs, unquoted and in lower case. A string is `''`. */
export function openingOf(sql: string, limit = 200): string[] {
  const words: string[] = [];
  for (const { kind, text } of lexemes(sql)) {
    if (words.length === limit) break;
    if (kind === 'quoted') words.push(text[0] === '"' ? text.slice(1, -1).toLowerCase() : "''");
    else if (kind !== 'space' && kind !== 'comment' && text !== '`') words.push(text.toLowerCase());
  }
  return words;
}

/** What stands between the quotes of a string or of a dollar-quoted body. */
function contentOf(quoted: string): string {
  if (quoted[0] !== '$') return quoted.slice(quoted.indexOf("'") + 1, -1).replaceAll("''", "'");
  const tagLength = quoted.indexOf('$', 1) + 1;
  return quoted.slice(tagLength, -tagLength);
}

/** All words and signs, unquoted and in lower case. Bodies and strings are read as SQL too, as they may be run. */
export function* deepWords(sql: string, depth = 0): Generator<string> {
  for (const { kind, text } of lexemes(sql)) {
    if (kind === 'word' || kind === 'other') yield text.toLowerCase();
    else if (text[0] === '"') yield text.slice(1, -1).toLowerCase();
    else if (kind === 'quoted' && depth < MAX_QUOTE_DEPTH) yield* ["'", ...deepWords(contentOf(text), depth + 1), "'"];
  }
}

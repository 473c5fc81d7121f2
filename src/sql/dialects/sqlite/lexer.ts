import type { Lexeme, Token } from '../../syntax.js';

const KEYWORDS = new Set(
  `abort action add after all alter always analyze and as asc attach autoincrement before begin between by cascade case
   cast check collate column commit conflict constraint create cross current current_date current_time current_timestamp
   database default deferrable deferred delete desc detach distinct do drop each else end escape except exclude
   exclusive exists explain fail filter first following for foreign from full generated glob group groups having if
   ignore immediate in index indexed initially inner insert instead intersect into is isnull join key last left like
   limit match materialized natural no not nothing notnull null nulls of offset on or order others outer over partition
   plan pragma preceding primary query raise range recursive references regexp reindex release rename replace restrict
   returning right rollback row rows savepoint select set table temp temporary then ties to transaction trigger
   unbounded union unique update using vacuum values view virtual when where window with without`.split(/\s+/),
);
const WORD = /[a-z_\u0080-\uffff][\w$\u0080-\uffff]*/iy;
const NUMBER = /0x[\da-f_]+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d+)?/iy;
const PARAM = /\$\d+/y;
const OPERATOR = /->>?|\|\||<<|>>|<>|[<>=!]=/y;
const CLOSERS: Record<string, string> = { "'": "'", '"': '"', '`': '`', '[': ']' };

function endOf(pattern: RegExp, text: string, at: number): number | undefined {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : undefined;
}

function endOfQuote(text: string, at: number, closer: string): number {
  for (let close = text.indexOf(closer, at + 1); close >= 0; close = text.indexOf(closer, close + 2))
    if (closer === ']' || text[close + 1] !== closer) return close + 1;
  return text.length;
}

/** SQLite ignores the case of ASCII letters in a name, in quotes too. */
export function foldName(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}

export function doubleQuoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function isKeyword(word: string): boolean {
  return KEYWORDS.has(word);
}

/** The name that a word or a quoted text stands for. */
export function nameOf(text: string): string {
  const closer = CLOSERS[text.charAt(0)];
  return foldName(closer ? text.slice(1, -1).replaceAll(closer + closer, closer) : text);
}

export function lexemeAt(text: string, at: number): Lexeme {
  const char = text.charAt(at);
  if (' \t\r\n\f'.includes(char)) return { kind: 'space', end: at + 1 };
  const commentEnd = text.startsWith('--', at) ? '\n' : text.startsWith('/*', at) ? '*/' : null;
  if (commentEnd) {
    const found = text.indexOf(commentEnd, at + 2);
    return { kind: 'comment', end: found < 0 ? text.length : found + (char === '/' ? 2 : 0) };
  }
  const closer = CLOSERS[char];
  if (closer) {
    const end = endOfQuote(text, at, closer);
    return { kind: 'quoted', end, ...(char !== "'" && { name: doubleQuoted(nameOf(text.slice(at, end))) }) };
  }
  if ('xX'.includes(char) && text[at + 1] === "'") return { kind: 'quoted', end: endOfQuote(text, at + 1, "'") };
  const end = endOf(WORD, text, at);
  return end ? { kind: 'word', end } : { kind: 'other', end: at + 1 };
}

function tokenAt(sql: string, at: number): [Token['kind'] | 'space', number] {
  const { kind, end, name } = lexemeAt(sql, at);
  if (kind === 'quoted') return [name ? 'identifier' : 'string', end];
  if (kind === 'word') return [isKeyword(sql.slice(at, end).toLowerCase()) ? 'keyword' : 'identifier', end];
  if (kind !== 'other') return [kind, end];
  const [number, param] = [endOf(NUMBER, sql, at), endOf(PARAM, sql, at)];
  return number ? ['number', number] : param ? ['param', param] : ['symbol', endOf(OPERATOR, sql, at) ?? end];
}

export function tokenize(sql: string): Token[] {
  const tokens: Token[] = [];
  for (let start = 0; start < sql.length;) {
    const [kind, end] = tokenAt(sql, start);
    if (kind !== 'space') tokens.push({ start, end, text: sql.slice(start, end), kind });
    start = end;
  }
  return tokens;
}

import { ownSyntax, type Lexeme } from './syntax.js';

const DOLLAR_TAG = /\$(?:[a-z_\u0080-\uffff][\w\u0080-\uffff]*)?\$/iy;
const WORD = /[a-z_\u0080-\uffff][\w$\u0080-\uffff]*/iy;

function match(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

export function endOfLine(text: string, at: number): number {
  const end = text.indexOf('\n', at);
  return end < 0 ? text.length : end;
}

function endOfQuote(text: string, at: number, backslashes: boolean): number {
  const quote = text[at];
  for (let i = at + 1; i < text.length; i++) {
    if (backslashes && text[i] === '\\') i++;
    else if (text[i] === quote && text[++i] !== quote) return i;
  }
  return text.length;
}

function endOfBlockComment(text: string, at: number): number {
  for (let [i, depth] = [at, 0]; i < text.length; i++) {
    const step = text.startsWith('/*', i) ? 1 : text.startsWith('*/', i) ? -1 : 0;
    if (step === 0) continue;
    i++;
    if ((depth += step) === 0) return i + 1;
  }
  return text.length;
}

/**
 * The piece of text at `at`, by its dialect's quoting rules. It never fails, so it serves text that is not yet SQL:
 * psql scripts, foreign placeholders and statements with an error in them.
 */
export function lexemeAt(text: string, at: number): Lexeme {
  const own = ownSyntax();
  if (own) return own.lexemeAt(text, at);
  const char = text.charAt(at);
  if (' \t\r\n\f\v'.includes(char)) return { kind: 'space', end: at + 1 };
  if (text.startsWith('--', at)) return { kind: 'comment', end: endOfLine(text, at) };
  if (text.startsWith('/*', at)) return { kind: 'comment', end: endOfBlockComment(text, at) };
  if (char === "'" || char === '"') return { kind: 'quoted', end: endOfQuote(text, at, false) };
  if ((char === 'E' || char === 'e') && text[at + 1] === "'")
    return { kind: 'quoted', end: endOfQuote(text, at + 1, true) };
  const tag = char === '$' ? match(DOLLAR_TAG, text, at) : undefined;
  if (tag) {
    const close = text.indexOf(tag, at + tag.length);
    return {
      kind: 'quoted',
      end: close < 0 ? text.length : close + tag.length,
    };
  }
  const word = match(WORD, text, at);
  return word ? { kind: 'word', end: at + word.length } : { kind: 'other', end: at + 1 };
}

/** Every piece of a text in turn, spaces and comments included. */
export function* lexemes(text: string): Generator<Lexeme & { start: number; text: string }> {
  for (let start = 0; start < text.length;) {
    const { kind, end, name } = lexemeAt(text, start);
    yield { kind, start, end, text: name ?? text.slice(start, end) };
    start = end;
  }
}

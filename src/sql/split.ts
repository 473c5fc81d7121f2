import { endOfLine, lexemeAt } from './lex.js';
import { parseAll, SqlSyntaxError, type Node } from './parse.js';
import { ownSyntax } from './syntax.js';

/** One statement of a script, from its first token to its last, without the semicolon. */
export interface Piece {
  sql: string;
  start: number;
  end: number;
  /** The rows that follow `COPY … FROM stdin`. */
  copyData?: string;
}

export interface ParsedPiece extends Piece {
  /** Its locations index the piece's own `sql`. Null when `error` is set. */
  tree: Node | null;
  /** Its offset indexes the whole script. */
  error: SqlSyntaxError | null;
}

/** What follows BEGIN in a trigger that has its statements in its own body. */
const TRIGGER_STEPS = ['select', 'insert', 'update', 'delete', 'replace', 'with', 'values'];
const COPY_END = /^\\\.\r?$/gm;

/** Finds statement ends as psql does, passing over its backslash commands and the rows of a COPY. */
export function* scanStatements(text: string): Generator<Piece> {
  const commandSign = ownSyntax()?.commandSign ?? '\\';
  let [start, end, parens, blocks] = [-1, 0, 0, 0];
  // Only a rule's actions put a semicolon in parentheses; anywhere else it shows that one was left open.
  let [first, previous, readsStdin, isRule, isTrigger] = ['', '', false, false, false];
  let afterSemicolon = false;
  for (let at = 0; at <= text.length;) {
    const isCommand = text[at] === commandSign && (start < 0 || /[a-z]/i.test(text.charAt(at + 1)));
    const sends = isCommand && start >= 0 && text.startsWith('\\g', at);
    if (at === text.length || sends || (text[at] === ';' && !(isRule && parens > 0) && blocks === 0)) {
      at = sends ? endOfLine(text, at) : at + 1;
      if (start < 0) continue;
      const piece: Piece = { sql: text.slice(start, end), start, end };
      if (readsStdin) {
        const from = (COPY_END.lastIndex = Math.min(text.length, endOfLine(text, at) + 1));
        const stop = COPY_END.exec(text)?.index ?? text.length;
        piece.copyData = text.slice(from, stop);
        at = endOfLine(text, stop);
      }
      yield piece;
      [start, parens, blocks, first, previous, readsStdin, isRule, isTrigger] = [-1, 0, 0, '', '', false, false, false];
      continue;
    }
    if (isCommand && start < 0) {
      at = endOfLine(text, at);
      continue;
    }
    const lexeme = lexemeAt(text, at);
    if (lexeme.kind !== 'space' && lexeme.kind !== 'comment') {
      if (start < 0) start = at;
      afterSemicolon = text[end - 1] === ';';
      end = lexeme.end;
      if (text[at] === '(') parens++;
      if (text[at] === ')') parens--;
    }
    if (lexeme.kind === 'word') {
      const word = text.slice(at, lexeme.end).toLowerCase();
      first ||= word;
      if (first === 'copy' && previous === 'from' && word === 'stdin') readsStdin = true;
      if (word === 'rule' && ['create', 'replace'].includes(previous)) isRule = true;
      if (word === 'trigger' && ['create', 'temp', 'temporary'].includes(previous)) isTrigger = true;
      const opensBody = previous === 'begin' && (word === 'atomic' || (isTrigger && TRIGGER_STEPS.includes(word)));
      if (opensBody || (blocks > 0 && word === 'case' && !isTrigger)) blocks++;
      // A trigger's body may name a column `end`, but not straight after a semicolon.
      if (blocks > 0 && word === 'end' && (!isTrigger || afterSemicolon)) blocks--;
      previous = word;
    }
    at = lexeme.end;
  }
}

/** Splits a script and has the parser read each piece, so that one bad statement does not hide the others. */
export function splitStatements(text: string): ParsedPiece[] {
  return [...scanStatements(text)].map((piece) => {
    try {
      return {
        ...piece,
        tree: parseAll(piece.sql)[0]?.tree ?? null,
        error: null,
      };
    } catch (error) {
      if (!(error instanceof SqlSyntaxError)) throw error;
      return {
        ...piece,
        tree: null,
        error: new SqlSyntaxError(error.message, piece.start + error.offset),
      };
    }
  });
}

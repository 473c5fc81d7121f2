import { AsyncLocalStorage } from 'node:async_hooks';
import type { TextEdit } from './text-edits.js';
import type { DialectName } from './dialect.js';

export interface Lexeme {
  kind: 'comment' | 'quoted' | 'word' | 'space' | 'other';
  end: number;
  /** For a quoted name: in double quotes, and as the catalog spells it. */
  name?: string;
}

export interface Token {
  start: number;
  end: number;
  text: string;
  kind: 'keyword' | 'identifier' | 'string' | 'number' | 'param' | 'comment' | 'symbol';
}

/** The pieces of SQL from which rows are generated and searched for. Each argument is SQL, unless it says otherwise. */
export interface Spelling {
  /** A value as a column of this type would hold it. */
  cast(value: string, type: string): string;
  /** A FROM item of the whole numbers `from` to `to`. */
  series(from: number, to: number, alias: string, column: string): string;
  /** A query as a FROM item whose columns have these names. */
  named(select: string, alias: string, names: string): string;
  /** Ends a subquery that the planner must not merge into its parent. */
  unmerged: string;
  /** One of these texts, which are no SQL, by its place from 0. */
  pick(texts: string[], place: string): string;
  /** 32 hexadecimal digits that stand for a whole number. */
  hexDigits(number: string): string;
  now: string;
  /** `span` is a text such as `12 hours`. */
  shiftMoment(moment: string, sign: '+' | '-', span: string): string;
  /** `start` is the text of a timestamp. */
  secondsAfter(start: string, seconds: string): string;
  /** Values together as one text. A value that is a table's alias stands for these columns of it. */
  rowText(values: (string | { alias: string; columns: string[] })[]): string;
  /** The whole number in a text. Any other text is an error that quotes it. */
  integerOrError(text: string): string;
  /** Stands in a list of VALUES for a column's default. */
  defaultValue(expression: string | null): string;
  /** Statements that run these INSERTs with their foreign keys checked only after the last. */
  insertTogether(inserts: string[]): string[];
}

/** How to read and write a dialect for which the default one's lexer, parser and quoting won't do. */
export interface Syntax {
  dialect: DialectName;
  label: string;
  lexemeAt(text: string, at: number): Lexeme;
  tokenize(sql: string): Token[];
  /**
   * Edits after which the default parser gives a statement the right tree. The result is never run. `ownWords` are
   * those whose meaning the tree then lacks.
   */
  respell(sql: string): { edits: TextEdit[]; ownWords: string[] };
  /** Starts a line that is a command to the dialect's shell. */
  commandSign: string;
  /** A name as the catalog spells it. */
  foldName(name: string): string;
  quoteName(name: string): string;
  quoteLiteral(value: string | null): string;
  /** What a driver would bind for a parameter of this type. */
  paramLiteral(value: string | null, type: string): string;
  spelling: Spelling;
}

const current = new AsyncLocalStorage<Syntax | undefined>();

/** Undefined for the default dialect's. */
export function ownSyntax(): Syntax | undefined {
  return current.getStore();
}

/** All SQL that `work` reads or writes, at any depth, is in this syntax. It is set once for each database. */
export function inSyntax<T>(syntax: Syntax | undefined, work: () => T): T {
  return syntax === ownSyntax() ? work() : current.run(syntax, work);
}

export function foldName(name: string): string {
  return ownSyntax()?.foldName(name) ?? name;
}

/** A SQLSTATE in a sentence. Another dialect's errors are only lent one, for programs to read. */
export function shownCode(sqlstate: string): string {
  return ownSyntax() ? '' : ` (${sqlstate})`;
}

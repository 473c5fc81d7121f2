import type { Token } from '../../syntax.js';
import { nameOf, tokenize } from './lexer.js';

/** The places of a first token and of the one after the last. */
export type Range = [from: number, to: number];

/** A statement's tokens without its comments, read by place. */
export class TokenList {
  readonly tokens: Token[];
  readonly comments: Token[];
  private readonly closers = new Map<number, number>();

  constructor(readonly sql: string) {
    const all = tokenize(sql);
    this.comments = all.filter(({ kind }) => kind === 'comment');
    this.tokens = all.filter(({ kind }) => kind !== 'comment');
    const open: number[] = [];
    this.tokens.forEach(({ text }, at) => {
      if (text === '(') open.push(at);
      if (text === ')') this.closers.set(open.pop() ?? -1, at);
    });
  }

  /** The place after the last token, a final semicolon aside. */
  get length(): number {
    return this.tokens.length - Number(this.tokens.at(-1)?.text === ';');
  }

  /** In lower case, and with any quotes. Empty past either end. */
  word(at: number): string {
    return this.tokens[at]?.text.toLowerCase() ?? '';
  }

  name(at: number): string {
    return nameOf(this.tokens[at]?.text ?? '');
  }

  /** Whether these words follow one another from a place. A bar separates words that will all do. */
  has(at: number, phrase: string): boolean {
    return phrase.split(' ').every((words, i) => words.split('|').includes(this.word(at + i)));
  }

  /** The next place at the same depth. */
  after(at: number): number {
    return (this.closers.get(at) ?? at) + 1;
  }

  /** The first place of a phrase at the depth of `from`, or -1. */
  find(phrase: string, from = 0, to = this.length): number {
    for (let at = from; at < to; at = this.after(at)) {
      if (this.has(at, phrase)) return at;
      if (this.word(at) === ')') break;
    }
    return -1;
  }

  /** What stands between the parenthesis at `open` and its partner. */
  inside(open: number): Range {
    return [open + 1, this.after(open) - 1];
  }

  /** A range, cut at its commas. */
  items([from, to]: Range): Range[] {
    const comma = this.find(',', from, to);
    const items: Range[] = [];
    for (let [start, end] = [from, comma]; start < to; end = this.find(',', start, to)) {
      items.push([start, end < 0 ? to : end]);
      start = end < 0 ? to : end + 1;
    }
    return items;
  }

  text([from, to]: Range): string {
    return from < to ? this.sql.slice(this.tokens[from]?.start, this.tokens[to - 1]?.end) : '';
  }

  /** The place of the object's own name, from that of the word which gives its kind, such as TABLE. */
  objectAfter(kind: number): number {
    const at = kind + 1 + (this.has(kind + 1, 'if not exists') ? 3 : this.has(kind + 1, 'if exists') ? 2 : 0);
    return this.word(at + 1) === '.' ? at + 2 : at;
  }
}

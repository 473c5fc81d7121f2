import type { CommonTableExpr, SelectStmt } from 'libpg-query';
import { canonicalTree } from './fingerprint.js';
import { tokenize, tryParse, tryParseExpression, type Node, type Token } from './parse.js';
import type { Span } from './text-edits.js';
import { as } from './walk.js';

/** The parser made this node up, or the text is in a form that the finder does not know. */
export class SpanNotFound extends Error {
  override readonly name = 'SpanNotFound';
}

/** What `find` gives, or null when it needs a span that can't be found. */
export function trySpans<T>(find: () => T): T | null {
  try {
    return find();
  } catch (error) {
    if (error instanceof SpanNotFound) return null;
    throw error;
  }
}

/** The span covers the keyword too; `body` is what follows it. */
export interface Clause extends Span {
  body: Span;
  /** The body, cut at its commas. */
  items: Span[];
}

export type ClauseName = 'select' | 'from' | 'where' | 'group' | 'having' | 'window' | 'order' | 'limit';

/** One SELECT from its keyword to its last clause, without any WITH. */
export interface SelectLayout extends Span, Partial<Record<ClauseName, Clause>> {
  select: Clause;
}

const CLAUSES: Record<string, [ClauseName, ...(keyof SelectStmt)[]]> = {
  from: ['from', 'fromClause'],
  where: ['where', 'whereClause'],
  group: ['group', 'groupClause'],
  having: ['having', 'havingClause'],
  window: ['window', 'windowClause'],
  order: ['order', 'sortClause'],
  limit: ['limit', 'limitCount', 'limitOffset'],
  offset: ['limit', 'limitCount', 'limitOffset'],
  fetch: ['limit', 'limitCount', 'limitOffset'],
};
const SELECT_ENDS = [')', ';', 'union', 'intersect', 'except', 'for', 'returning'];
/** How far a node may reach past the last token that the tree gives a place to. */
const MAX_TRAILING_TOKENS = 60;

function locationsIn(value: unknown, found: number[] = []): number[] {
  if (typeof value !== 'object' || value === null) return found;
  for (const [key, child] of Object.entries(value)) {
    if (key === 'location' && typeof child === 'number' && child >= 0) found.push(child);
    else locationsIn(child, found);
  }
  return found;
}

/**
 * Finds where the nodes of a statement stand in its text. The parser gives only a starting place, and only for some
 * nodes, so a span grows from those places until its text parses to the very same node.
 */
export class SpanFinder {
  readonly comments: Token[];
  /** Without the comments. */
  readonly tokens: Token[];
  private readonly partners = new Map<number, number>();
  private readonly known = new Map<object, Span>();

  constructor(private readonly sql: string) {
    const all = tokenize(sql);
    this.comments = all.filter(({ kind }) => kind === 'comment');
    this.tokens = all.filter(({ kind }) => kind !== 'comment');
    const open: number[] = [];
    this.tokens.forEach(({ text }, i) => {
      if (text === '(' || text === '[') open.push(i);
      const partner = text === ')' || text === ']' ? open.pop() : undefined;
      if (partner !== undefined) this.partners.set(i, partner).set(partner, i);
    });
  }

  /** Without any parentheses around the whole, unless it is a subquery. */
  expression(node: Node): Span {
    return this.grow(node, tryParseExpression);
  }

  /** A table, subquery, function or join of a FROM list, with its alias. */
  fromItem(node: Node): Span {
    return this.grow(node, (text) => as(tryParse(`SELECT FROM ${text}`), 'SelectStmt')?.fromClause?.[0]);
  }

  /** Widens a span over the parentheses that hold nothing else. Not for a function's only argument. */
  withParentheses(span: Span): Span {
    let [first, last] = [this.indexAt(span.start), this.indexAt(span.end) - 1];
    while (this.word(first - 1) === '(' && this.partners.get(first - 1) === last + 1)
      [first, last] = [first - 1, last + 1];
    return this.between(first, last);
  }

  /** Where the parenthesis opens that closes just before `end`. */
  openingOf(end: number): number {
    const close = this.indexAt(end) - 1;
    return this.between(this.partners.get(close) ?? -1, close).start;
  }

  /** What stands between the parentheses of a WITH query. */
  cteBody({ location = 0 }: CommonTableExpr): Span {
    let open = this.indexAt(location) + 1;
    while (
      open < this.tokens.length &&
      !(this.word(open) === '(' && ['as', 'materialized'].includes(this.word(open - 1)))
    )
      open++;
    const { start, end } = this.between(open, this.partners.get(open) ?? -1);
    return { start: start + 1, end: end - 1 };
  }

  tokensIn({ start, end }: Span): Token[] {
    return this.tokens.slice(this.indexAt(start), this.indexAt(end));
  }

  /** For a plain SELECT: not a set operation or VALUES. */
  layout(select: SelectStmt): SelectLayout {
    const firstTarget = this.indexAt(as(select.targetList?.[0], 'ResTarget')?.location ?? 0);
    let keyword = firstTarget - 1;
    while (keyword >= 0 && this.word(keyword) !== 'select')
      keyword = Math.min(keyword, this.partners.get(keyword) ?? keyword) - 1;
    if (keyword < 0) throw new SpanNotFound('The SELECT has no select list.');

    const clauses: Partial<Record<ClauseName, Clause>> = {};
    let open = { name: 'select' as ClauseName, keyword, body: firstTarget };
    let at = firstTarget;
    for (; at < this.tokens.length; at = this.after(at)) {
      const word = this.structuralWord(at);
      const [name, ...fields] = CLAUSES[word] ?? [];
      // A clause that this SELECT lacks belongs to the set operation around it.
      if (SELECT_ENDS.includes(word) || (name && !fields.some((field) => select[field]))) break;
      if (!name || name === open.name) continue;
      clauses[open.name] = this.clause(open.keyword, open.body, at - 1);
      open = { name, keyword: at, body: at + (this.word(at + 1) === 'by' ? 2 : 1) };
    }
    clauses[open.name] = this.clause(open.keyword, open.body, at - 1);
    return { ...this.between(keyword, at - 1), ...clauses } as SelectLayout;
  }

  /** The word at `at`, unless it is a name or part of IS DISTINCT FROM, ROWS FROM or WITHIN GROUP. */
  private structuralWord(at: number): string {
    const [before, word] = [this.word(at - 1), this.word(at)];
    const isOther = word !== ')' && ['.', 'as', 'distinct', 'within'].includes(before);
    return isOther || (before === 'rows' && word === 'from' && this.word(at + 1) === '(') ? '' : word;
  }

  private clause(keyword: number, first: number, last: number): Clause {
    const items: Span[] = [];
    let start = first;
    for (let at = first; at <= last; at = this.after(at)) {
      if (this.word(at) !== ',') continue;
      items.push(this.between(start, at - 1));
      start = at + 1;
    }
    items.push(this.between(start, last));
    return { ...this.between(keyword, last), body: this.between(first, last), items };
  }

  private grow(node: Node, parse: (text: string) => Node | null | undefined): Span {
    const body = Object.values(node)[0] as object;
    const known = this.known.get(body);
    if (known) return known;
    const places = locationsIn(node).sort((a, b) => a - b);
    const wanted = canonicalTree(node);
    let [first, last] = [this.indexAt(places[0] ?? Infinity), this.indexAt(places.at(-1) ?? Infinity)];
    for (let tries = 0; tries < MAX_TRAILING_TOKENS && last < this.tokens.length; tries++, last++) {
      [first, last] = this.balanced(first, last);
      if (['lateral', 'only'].includes(this.word(first - 1))) first--;
      const { start, end } = this.between(first, last);
      if (canonicalTree(parse(this.sql.slice(start, end))) !== wanted) continue;
      // WITHOUT TIME ZONE is the one ending that leaves no trace in the tree.
      const span = this.between(first, this.word(last + 1) === 'without' ? last + 3 : last);
      this.known.set(body, span);
      return span;
    }
    throw new SpanNotFound(`No text was found for a ${Object.keys(node).join()}.`);
  }

  private balanced(from: number, to: number): [number, number] {
    let [first, last] = [from, to];
    for (let at = from; at <= last; at++) {
      const partner = this.partners.get(at) ?? at;
      [first, last] = [Math.min(first, partner), Math.max(last, partner)];
    }
    return [first, last];
  }

  /** The next token at the same depth. */
  private after(at: number): number {
    return Math.max(at, this.partners.get(at) ?? at) + 1;
  }

  private word(at: number): string {
    return this.tokens[at]?.text.toLowerCase() ?? '';
  }

  /** The first token that starts at or after `offset`. */
  private indexAt(offset: number): number {
    let [low, high] = [0, this.tokens.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((this.tokens[middle]?.start ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private between(first: number, last: number): Span {
    const [start, end] = [this.tokens[first]?.start, this.tokens[last]?.end];
    if (start === undefined || end === undefined) throw new SpanNotFound('The text ends too early.');
    return { start, end };
  }
}

import type { Cell } from '../../schemas/rows.js';
import { lexemeAt } from '../../sql/lex.js';

/** A place in a statement where a value stands, whether it was bound or written in. */
export interface Slot {
  kind: 'text' | 'integer' | 'decimal' | 'boolean' | 'bound';
  /** For a bound value, the `n` of its `$n`. */
  bind?: number;
  /** It stands for all the items of a list, such as that of IN. */
  isList?: boolean;
}

/** A statement without its values, comments and layout. A slot lies between each two parts. */
export interface Template {
  parts: string[];
  slots: Slot[];
}

/** The values of each slot. Only a list has more than one. */
export type Values = Cell[][];

/** A written value, or the number of a bound one. */
type Source = Cell | number;
type Piece = string | { slot: Slot; sources: Source[] };

const MAX_LIST_VALUES = 20;
const NUMBER = /-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?/iy;
const PARAMETER = /\$\d+/y;
const OPERATOR = /[-+*/<>=~!@#%^&|?]/;
const ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
/** A literal after one of these is part of the syntax, or names a field. */
const BEFORE_FIXED = new Set(['interval', 'zone', 'escape', 'collate', '->', '->>', '#>', '#>>']);
/** A literal right inside their parentheses is a type's size or a unit. */
const FIXED_ARGUMENT = new Set([
  'varchar',
  'varying',
  'char',
  'numeric',
  'decimal',
  'timestamp',
  'date_trunc',
  'date_part',
]);
const TYPED_LITERAL = new Set(['date', 'time', 'timestamp', 'timestamptz']);
const AFTER_BY_LIST = new Set(['limit', 'offset', 'having', 'fetch', 'for', 'union', 'select', 'rows', 'range']);

function stringValue(text: string): string {
  if (text[0] === '$') return text.slice(text.indexOf('$', 1) + 1, text.lastIndexOf('$', text.length - 2));
  if (text[0] === "'") return text.slice(1, -1).replaceAll("''", "'");
  return text.slice(2, -1).replace(/''|\\([^])/g, (_, char: string = "'") => ESCAPES[char] ?? char);
}

function sticky(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

/** The items of a list, each kept once however often it repeats with other values. */
function withoutRepeats(items: Piece[][], isValueList: boolean): Piece[] {
  const kept = new Map<string, Piece[]>();
  const slotsOf = (item: Piece[]): Exclude<Piece, string>[] => item.filter((piece) => typeof piece !== 'string');
  for (const [at, item] of items.entries()) {
    const slots = slotsOf(item);
    const key =
      slots.length > 0
        ? item
            .map((piece) => (typeof piece === 'string' ? piece : '\0'))
            .join('')
            .trim()
        : `${at}`;
    if (!kept.has(key)) kept.set(key, item);
    const [first] = slotsOf(kept.get(key) ?? []);
    if (!first || !isValueList || slots.length > 1 || !key.startsWith('\0')) continue;
    first.slot.isList = true;
    if (slots[0] !== first && first.sources.length < MAX_LIST_VALUES) first.sources.push(...(slots[0]?.sources ?? []));
  }
  return [...kept.values()].flatMap((item, at) => (at > 0 ? [',', ...item] : item));
}

/** Reads with the lexer alone, since it runs for every call of an ORM that writes its values in. */
class TemplateReader {
  private at = 0;
  /** The last word or symbol, in lower case. */
  private previous = '';

  constructor(private readonly sql: string) {}

  /** Reads to the bracket that closes the one after `opener`, and gives the items between its commas. */
  items(opener: string, inRows: boolean): Piece[][] {
    const { sql } = this;
    const items: Piece[][] = [[]];
    let inByList = false;
    while (this.at < sql.length && sql[this.at] !== ')' && sql[this.at] !== ']') {
      const pieces = items.at(-1) as Piece[];
      const { previous } = this;
      const char = sql[this.at];
      if (char === '(' || char === '[') pieces.push(...this.bracket(inRows));
      else if (char === ',') [this.previous, this.at] = (items.push([]), [',', this.at + 1]);
      else {
        const isOrdinal = inByList && (previous === 'by' || previous === ',');
        const isFixed = isOrdinal || BEFORE_FIXED.has(previous) || FIXED_ARGUMENT.has(opener);
        this.token(pieces, isFixed, inRows);
        if (this.previous === 'by') inByList = true;
        else if (AFTER_BY_LIST.has(this.previous)) inByList = false;
        else if (this.previous === 'values' && previous !== 'values') pieces.push(...this.rows());
      }
    }
    return items;
  }

  private bracket(inRows: boolean): Piece[] {
    const [opener, open = ''] = [this.previous, this.sql[this.at++]];
    this.previous = open;
    const items = this.items(opener, inRows);
    this.previous = this.sql[this.at++] ?? '';
    const isList = (opener === 'in' || opener === 'array') && items.every(startsWithValue);
    return [open, ...(isList ? withoutRepeats(items, true) : joined(items)), this.previous];
  }

  private rows(): Piece[] {
    const rows: Piece[][] = [];
    for (let gap = sticky(/\s*\(/y, this.sql, this.at); gap; gap = sticky(/\s*,\s*\(/y, this.sql, this.at)) {
      this.at += gap.length - 1;
      rows.push([' ', ...this.bracket(true)]);
    }
    return withoutRepeats(rows, false);
  }

  private token(pieces: Piece[], isFixed: boolean, inRows: boolean): void {
    const { sql, at, previous } = this;
    const char = sql.charAt(at);
    const mayBeNumber =
      (char >= '0' && char <= '9') || char === '.' || (char === '-' && '(,=<>['.includes(previous.at(-1) ?? ' '));
    const number = mayBeNumber ? sticky(NUMBER, sql, at) : undefined;
    const parameter = char === '$' ? sticky(PARAMETER, sql, at) : undefined;
    const { kind, end } = lexemeAt(sql, at);
    const text = number ?? parameter ?? sql.slice(at, end);
    this.at += text.length;
    if (kind === 'space' || kind === 'comment') return void (pieces.at(-1) !== ' ' && pieces.push(' '));
    const isSymbol = kind === 'other' && !number && OPERATOR.test(char);
    this.previous =
      isSymbol && OPERATOR.test(sql.charAt(at - 1)) ? previous + text : kind === 'quoted' ? "'" : text.toLowerCase();

    const slot = (slotKind: Slot['kind'], source: Source): void =>
      void pieces.push({
        slot: { kind: slotKind, ...(typeof source === 'number' && { bind: source }) },
        sources: [source],
      });
    const isValue = inRows ? '(,'.includes(previous) : previous === '=';
    if (parameter) slot('bound', Number(parameter.slice(1)));
    else if (isFixed) pieces.push(text);
    else if (number) slot(/[.e]/i.test(number) ? 'decimal' : 'integer', number);
    else if (isValue && this.previous === 'null') slot('text', null);
    else if (isValue && (this.previous === 'true' || this.previous === 'false')) slot('boolean', this.previous);
    // A letter before a quote makes a bit string or a Unicode one.
    else if (kind !== 'quoted' || char === '"' || (char === "'" && /[bx&]/i.test(sql.charAt(at - 1))))
      pieces.push(text);
    else if (!TYPED_LITERAL.has(previous)) slot('text', stringValue(text));
    else {
      pieces.length = pieces.findLastIndex((piece) => piece !== ' ');
      slot('text', stringValue(text));
      pieces.push(`::${previous}`);
    }
  }
}

function startsWithValue(item: Piece[]): boolean {
  const first = item.find((piece) => piece !== ' ');
  return typeof first !== 'string' || first === '(';
}

function joined(items: Piece[][]): Piece[] {
  return items.flatMap((item, at) => (at > 0 ? [',', ...item] : item));
}

/** One statement's template, and a way to get the slots' values from the values that a call bound. */
export function readTemplate(sql: string): { template: Template; valuesOf(bound: Cell[]): Values } {
  const template: Template = { parts: [], slots: [] };
  const sources: Source[][] = [];
  let part = '';
  for (const piece of joined(new TemplateReader(sql).items('', false))) {
    if (typeof piece === 'string') part += piece;
    else {
      template.parts.push(part);
      template.slots.push(piece.slot);
      sources.push(piece.sources);
      part = '';
    }
  }
  template.parts.push(part.trimEnd());
  template.parts[0] = template.parts[0]?.trimStart() ?? '';
  const valuesOf = (bound: Cell[]): Values =>
    sources.map((slot) => slot.map((source) => (typeof source === 'number' ? (bound[source - 1] ?? null) : source)));
  return { template, valuesOf };
}

/** Equal for statements that differ only in their values, and in the lengths of their lists. */
export function templateKey({ parts }: Template): string {
  return parts.join('$?');
}

/** The statement with `write`'s text in each slot. */
export function fillTemplate({ parts, slots }: Template, write: (slot: Slot, at: number) => string): string {
  return parts.map((part, at) => part + (slots[at] ? write(slots[at], at) : '')).join('');
}

import { isBareName } from '../../quote.js';
import type { Syntax } from '../../syntax.js';
import type { TextEdit } from '../../text-edits.js';
import { affinityOf } from './affinity.js';
import { doubleQuoted } from './lexer.js';
import { isTableConstraint } from './table-definition.js';
import { TokenList, type Range } from './token-list.js';

/** These are no keywords to SQLite, and mean the same unquoted to PostgreSQL. */
const SHARED_WORDS = ['true', 'false', 'coalesce', 'nullif'];
/** Keywords that SQLite takes for a name wherever one fits. */
const NAMES_TOO = 'end|desc|asc|offset|column|for|do|window|with|analyze|left|right|full|cross|natural|like|cast';
const BEFORE_NAME = 'select|,|where|and|or|by|set|.|on|distinct';
const JOIN_ENDS = 'on|using|join|,|)|;|where|group|having|window|order|limit|union|intersect|except|returning';
const JOIN_KINDS = 'natural|left|right|full|inner|cross|outer';
const CAST_TYPES = { integer: 'bigint', text: 'text', blob: 'bytea', real: 'float8', numeric: 'numeric' };

/** Collects the edits for one statement. A token is edited once, by the first rule that takes it. */
class Respelling {
  readonly edits: TextEdit[] = [];
  readonly ownWords: string[] = [];
  private readonly taken = new Set<number>();
  private conflictAt = 0;

  constructor(private readonly list: TokenList) {}

  statement(): void {
    const { list } = this;
    if (list.has(0, 'pragma')) this.drop([0, list.length], `SET pragma.${doubleQuoted(list.name(1))} = 0`);
    else if (list.has(0, 'reindex')) this.drop([0, list.length], 'REINDEX SYSTEM');
    else if (list.has(0, 'begin deferred|immediate|exclusive')) this.drop([1, 2]);
    else if (list.has(0, 'explain query plan')) this.drop([1, 3]);
    else if (list.has(0, 'drop trigger')) this.insert(list.length, ' ON its_table');
    else if (list.has(0, 'alter table')) this.alter();
    else if (list.has(0, 'create')) this.create();
    for (let at = 0; at < list.length; at++) if (!this.taken.has(at)) this.construct(at);
    for (let at = 0; at < list.length; at++) if (!this.taken.has(at)) this.single(at);
    if (this.conflictAt) this.insert(this.conflictAt, ' ON CONFLICT DO NOTHING');
    // PostgreSQL's comments nest.
    for (const { start, end, text } of list.comments)
      if (text.startsWith('/*')) this.edits.push({ start, end, text: ' ' });
  }

  private replace([from, to]: Range, text: string): void {
    this.list.tokens.slice(from, to).forEach(({ start, end }, i) => {
      if (!this.taken.has(from + i)) this.edits.push({ start, end, text: i === 0 ? text : '' });
      this.taken.add(from + i);
    });
  }

  /** As `replace`, for words that matter. */
  private drop([from, to]: Range, text = ''): void {
    for (const { kind, text: own } of this.list.tokens.slice(from, to))
      this.ownWords.push(kind === 'keyword' ? own.toLowerCase() : own);
    this.replace([from, to], text);
  }

  private insert(before: number, text: string): void {
    const at = this.list.tokens[before - 1]?.end ?? 0;
    this.edits.push({ start: at, end: at, text });
  }

  /** Of a column, only the name is kept. The catalog has the rest. */
  private column([from, to]: Range): void {
    this.replace([from, from + 1], `${doubleQuoted(this.list.name(from))} text`);
    this.drop([from + 1, to]);
  }

  private alter(): void {
    const { list } = this;
    const verb = list.objectAfter(1) + 1;
    if (!list.has(verb, 'add') || isTableConstraint(list, [verb + 1, list.length])) return;
    this.column([verb + (list.has(verb + 1, 'column') ? 2 : 1), list.length]);
  }

  private create(): void {
    const { list } = this;
    const kind = list.find('table|view|trigger|index');
    const name = list.objectAfter(kind);
    const quoted = doubleQuoted(list.name(name));
    if (list.has(kind, 'trigger')) {
      const table = doubleQuoted(list.name(list.objectAfter(list.find('on'))));
      return this.drop([1, list.length], `TRIGGER ${quoted} AFTER INSERT ON ${table} EXECUTE FUNCTION ${quoted}()`);
    }
    this.replace([name, name + 1], quoted);
    if (list.has(kind, 'view if')) this.drop([kind + 1, kind + 4]);
    if (list.has(1, 'virtual')) {
      this.drop([1, 2]);
      this.drop([name + 1, list.length], '()');
    }
    if (!list.has(kind, 'table') || !list.has(name + 1, '(')) return;
    for (const item of list.items(list.inside(name + 1)))
      if (isTableConstraint(list, item)) this.drop(item, 'CHECK (true)');
      else this.column(item);
    this.drop([list.after(name + 1), list.length]);
  }

  private construct(at: number): void {
    const { list } = this;
    const has = (phrase: string): boolean => list.has(at, phrase);
    const [one, two]: [Range, Range] = [
      [at, at + 1],
      [at + 1, at + 2],
    ];
    if (has('insert|update or') || has('replace into')) this.conflictRule(at);
    else if (has('is') && !list.has(at + 1 + Number(has('is not')), 'null|true|false|distinct'))
      this.replace([at, at + 1 + Number(has('is not'))], has('is not') ? 'IS DISTINCT FROM' : 'IS NOT DISTINCT FROM');
    else if (has('not null') && !list.has(at - 1, 'is|set|drop')) this.replace(one, 'IS NOT');
    else if (has('glob|regexp|match') && this.endsValue(list.has(at - 1, 'not') ? at - 2 : at - 1))
      this.drop(one, 'ILIKE');
    else if (has('indexed by')) this.drop([at, at + 3]);
    else if (has('not indexed')) this.drop([at, at + 2]);
    else if (has('in ( )')) this.drop(two, '(NULL');
    else if (has('ifnull (')) this.replace(one, 'coalesce');
    else if (has('as') && list.word(at + 1).startsWith("'")) this.replace(two, doubleQuoted(list.name(at + 1)));
    else if (has('cast (')) this.cast(at + 1);
    else if (has('join')) this.join(at);
    else if (has('limit') && list.find(',', at) > 0) {
      this.replace(one, 'OFFSET');
      this.replace([list.find(',', at), list.find(',', at) + 1], ' LIMIT ');
    }
  }

  private endsValue(at: number): boolean {
    const { kind, text } = this.list.tokens[at] ?? {};
    return kind === 'symbol' ? text === ')' : !this.list.has(at, `${BEFORE_NAME}|when|then|else|having|as|from|join`);
  }

  /** The search aims an INSERT that has an ON CONFLICT at rows that collide. */
  private conflictRule(at: number): void {
    const { list } = this;
    if (list.has(at, 'replace')) this.drop([at, at + 1], 'INSERT');
    else this.drop([at + 1, at + 3]);
    if (list.has(at, 'update') || list.find('on conflict', at) > 0) return;
    const returning = list.find('returning', at);
    this.conflictAt = returning < 0 ? list.length : returning;
  }

  private cast(open: number): void {
    const [from, to] = this.list.inside(open);
    const type: Range = [this.list.find('as', from, to) + 1, to];
    if (type[0] > 0) this.replace(type, CAST_TYPES[affinityOf(this.list.text(type))]);
  }

  /** Any join may have an ON, and none needs one. */
  private join(at: number): void {
    const { list } = this;
    let [start, end] = [at, list.find(JOIN_ENDS, at + 1)];
    while (list.has(start - 1, JOIN_KINDS)) start--;
    const hasCondition = end > 0 && list.has(end, 'on|using') && !list.has(end, 'on conflict');
    if (list.has(start, 'cross') && hasCondition) this.drop([start, at]);
    if (hasCondition || list.has(start, 'cross|natural')) return;
    if (end < 0) end = list.length;
    while (list.has(end - 1, JOIN_KINDS)) end--;
    this.insert(end, ' ON true');
  }

  private single(at: number): void {
    const { list } = this;
    const { kind, text = '' } = list.tokens[at] ?? {};
    const [word, own]: [string, Range] = [text.toLowerCase(), [at, at + 1]];
    if (text === '==') return this.replace(own, '=');
    // PostgreSQL would read `||-` as one operator.
    if (kind === 'symbol' && '-+~'.includes(text) && /^[|%&!~]|^->/.test(list.word(at - 1))) this.insert(at, ' ');
    const isName =
      kind === 'identifier'
        ? !isBareName(word) && !SHARED_WORDS.includes(word)
        : list.has(at, NAMES_TOO) &&
          (list.has(at - 1, BEFORE_NAME) || list.has(at - 1, `( ${NAMES_TOO} ,|)`)) &&
          !list.has(at + 1, '(|join|outer');
    if (!isName) return;
    // Where no column has that name, it is a string, and its case counts.
    if (text.startsWith('"') && text !== word) this.ownWords.push(text);
    this.replace(own, doubleQuoted(list.name(at) || ' '));
  }
}

export const respell: Syntax['respell'] = (sql) => {
  const respelling = new Respelling(new TokenList(sql));
  respelling.statement();
  return respelling;
};

import type { FuncCall, SelectStmt, WindowDef } from 'libpg-query';
import type { Catalog } from '../../sql/catalog.js';
import type { Node, Token } from '../../sql/parse.js';
import { quoteName } from '../../sql/quote.js';
import { resolve, type Scope } from '../../sql/scope.js';
import { SpanFinder, SpanNotFound, trySpans } from '../../sql/spans.js';
import { applyEdits } from '../../sql/text-edits.js';
import { as, findAll, lastName, literalText, walk } from '../../sql/walk.js';
import { spelling } from '../../sql/spelling.js';

/** A place where SQL leaves a choice free, and the sort keys that would settle it. */
interface Choice {
  at: number;
  hasOrder: boolean;
  keys: string[];
}

/** Sorting by the output columns suits every form of SELECT, but fails for types with no order, such as json. */
export type TieKeys = 'columns' | 'rows';

const ORDERED_AGGREGATES =
  /^(array_agg|string_agg|jsonb?_(object_)?agg\w*|xmlagg|any_value|list|listagg|group_concat|first|last|arg_?m(in|ax))$/;
const ROW_FUNCTIONS = /^(row_number|ntile|lag|lead|first_value|last_value|nth_value)$/;
const ORDER_ENDS = ['limit', 'offset', 'fetch', 'for', ')', 'returning', 'conflict'];
const FRAME_WORDS = ['rows', 'range', 'groups', ')'];
const ROWS_FRAME = 0x4;

const word = (token: Token | undefined): string => token?.text.toLowerCase() ?? '';
const positions = (width: number): string[] => Array.from({ length: width }, (_, i) => String(i + 1));
const isLimited = (select: SelectStmt): boolean =>
  Boolean(select.limitOffset) ||
  (Boolean(select.limitCount) &&
    select.limitOption !== 'LIMIT_OPTION_WITH_TIES' &&
    literalText(select.limitCount) !== null);
const isDistinctOn = (select: SelectStmt): boolean => Object.keys(select.distinctClause?.[0] ?? {}).length > 0;

/** The tokens from `from` on that are not inside deeper parentheses, up to the one that closes this level. */
function atOneDepth(tokens: Token[], from: number): Token[] {
  const found: Token[] = [];
  for (let [at, depth] = [from, 0]; at < tokens.length && depth >= 0; at++) {
    const token = tokens[at] as Token;
    if (depth === 0 && !['.', 'as'].includes(word(tokens[at - 1]))) found.push(token);
    else if (depth === 0 && token.text === ')') found.push(token);
    depth += token.text === '(' ? 1 : token.text === ')' ? -1 : 0;
  }
  return found;
}

interface WholeRow {
  alias: string;
  columns: string[];
}

function wholeRows({ sources }: Scope): WholeRow[] {
  return sources.map(({ alias, columns }) => ({
    alias: quoteName(alias),
    columns: (columns ?? []).map(({ name }) => quoteName(name)),
  }));
}

class ChoiceFinder {
  readonly choices: Choice[] = [];
  private readonly spans: SpanFinder;
  private readonly sorted = new Set<SelectStmt>();

  constructor(
    private readonly sql: string,
    private readonly catalog: Catalog,
    private readonly tieKeys: TieKeys,
  ) {
    this.spans = new SpanFinder(sql);
  }

  find(tree: Node, width: number): void {
    const { scopes } = resolve(tree, this.catalog);
    for (const { subLinkType, subselect } of findAll(tree, 'SubLink'))
      if (subLinkType === 'ARRAY_SUBLINK') this.sorted.add(as(subselect, 'SelectStmt') ?? {});
    for (const scope of scopes) this.inCalls(scope);
    for (const scope of scopes) {
      const select = as(scope.node, 'SelectStmt');
      const isTop = scope.node === tree;
      if (
        select &&
        (isLimited(select) || isDistinctOn(select) || this.sorted.has(select) || (isTop && select.sortClause))
      )
        this.inSelect(select, scope, isTop ? width : (scope.outputs?.length ?? 0));
    }
  }

  private text(node: Node): string {
    const { start, end } = this.spans.expression(node);
    return this.sql.slice(start, end);
  }

  private tokenAt(offset: number): number {
    return this.spans.tokens.findIndex(({ start }) => start >= offset);
  }

  /** An expression that tells the rows of a scope apart. */
  private rowIdentity(scope: Scope): string {
    const { groupClause, targetList = [] } = as(scope.node, 'SelectStmt') ?? {};
    const targets = targetList.map((target) => as(target, 'ResTarget'));
    const groupKey = (key: Node): Node =>
      targets[Number(literalText(key)) - 1]?.val ??
      targets.find((target) => target?.name === lastName(as(key, 'ColumnRef')?.fields))?.val ??
      key;
    const parts = groupClause?.map((key) => this.text(groupKey(key)));
    return spelling().rowText(parts ?? wholeRows(scope));
  }

  /** The whole output row as text. */
  private outputText({ targetList = [] }: SelectStmt, scope: Scope): string {
    const parts = targetList.flatMap((target): (string | WholeRow)[] => {
      const { val } = as(target, 'ResTarget') ?? {};
      const text = val ? this.text(val) : '*';
      return text === '*' ? wholeRows(scope) : [text];
    });
    return spelling().rowText(parts);
  }

  /** A token of the SELECT that stands at its own depth, before the end of its ORDER BY. */
  private anchorOf(select: SelectStmt): number {
    const clause = as(select.sortClause?.[0], 'SortBy')?.node ?? select.limitOffset ?? select.limitCount;
    if (!clause || (!select.sortClause && select.targetList)) return this.tokenAt(this.spans.layout(select).start);
    let at = this.tokenAt(this.spans.expression(clause).start);
    while (at > 0 && !['order', 'limit', 'offset', 'fetch'].includes(word(this.spans.tokens[at]))) at--;
    return at;
  }

  private inSelect(select: SelectStmt, scope: Scope, width: number): void {
    const level = atOneDepth(this.spans.tokens, this.anchorOf(select));
    const end = level.findIndex((token) => ORDER_ENDS.includes(word(token)));
    const at = level[word(level[end]) === 'conflict' ? end - 1 : end]?.start ?? this.sql.length;
    const isPlain = select.targetList && (!select.distinctClause || isDistinctOn(select));
    const byRows = isPlain && scope.sources.length > 0 && (this.tieKeys === 'rows' || width === 0);
    const leading = isDistinctOn(select) && !select.sortClause ? (select.distinctClause ?? []) : [];
    const keys = byRows ? [this.outputText(select, scope)] : positions(width);
    if (keys.length === 0) throw new SpanNotFound('The columns of a subquery are unknown.');
    this.choices.push({
      at,
      hasOrder: Boolean(select.sortClause),
      keys: [...leading.map((key) => this.text(key)), ...keys],
    });
  }

  private inCalls(scope: Scope): void {
    const body = Object.values(scope.node)[0] as SelectStmt;
    const named = (body.windowClause ?? []).map((item) => as(item, 'WindowDef'));
    walk([body.targetList, body.havingClause, body.sortClause], (node) => {
      const call = as(node, 'FuncCall');
      if (!call) return !('SelectStmt' in node);
      const name = lastName(call.funcname);
      const facts = this.catalog.functions[name];
      const isOrdered = ORDERED_AGGREGATES.test(name) || (facts?.aggregate === true && !facts.builtIn);
      const window = named.find((one) => call.over?.name && one?.name === call.over.name) ?? call.over;
      const inherited = named.find((one) => window?.refname && one?.name === window.refname);
      if (window && (isOrdered || ROW_FUNCTIONS.test(name) || (window.frameOptions ?? 0) & ROWS_FRAME))
        this.inWindow(inherited?.orderClause ? inherited : window, scope);
      else if (!window && isOrdered && !call.agg_within_group) this.inAggregate(call, scope);
      return true;
    });
  }

  private inWindow(window: WindowDef, scope: Scope): void {
    const level = atOneDepth(this.spans.tokens, this.tokenAt(window.location ?? 0) + 1);
    const at = level.find((token) => FRAME_WORDS.includes(word(token)))?.start ?? 0;
    if (this.choices.some((choice) => choice.at === at)) return;
    this.choices.push({
      at,
      hasOrder: Boolean(window.orderClause),
      keys: [this.rowIdentity(scope)],
    });
  }

  private inAggregate(call: FuncCall, scope: Scope): void {
    // Aggregating a sorted subquery is the documented way to order the input.
    const [only, ...rest] = scope.sources;
    const input = as(only?.cte?.ctequery ?? as(only?.node, 'RangeSubselect')?.subquery, 'SelectStmt');
    if (!call.agg_order && input?.sortClause && rest.length === 0) return void this.sorted.add(input);
    if (call.agg_distinct && call.agg_order) return;
    const open = this.spans.tokens.findIndex(({ start, text }) => start >= (call.location ?? 0) && text === '(');
    const at = atOneDepth(this.spans.tokens, open + 1).at(-1)?.start ?? 0;
    const args = (call.args ?? []).filter((arg) => literalText(arg) === undefined).map((arg) => this.text(arg));
    const keys = call.agg_distinct ? args.slice(0, 1) : args.map((arg) => `CAST(${arg} AS text)`);
    if (keys.length) this.choices.push({ at, hasOrder: Boolean(call.agg_order), keys });
  }
}

function settle(sql: string, choices: Choice[], direction: string): string {
  const edits = choices.map(({ at, hasOrder, keys }) => ({
    start: at,
    end: at,
    text: `${hasOrder ? ',' : ' ORDER BY'} ${keys.map((key) => `${key} ${direction}`).join(', ')} `,
  }));
  return applyEdits(sql, edits);
}

/**
 * The statement with each free choice (a tie, a LIMIT, DISTINCT ON, a row number, an aggregate's input order) settled
 * one way, and then the opposite way. Empty when it has no such choice, and null when one can't be settled.
 */
export function tieBreaksOf(
  { sql, tree, width }: { sql: string; tree: Node | null; width: number },
  catalog: Catalog,
  tieKeys: TieKeys,
): string[] | null {
  const finder = new ChoiceFinder(sql, catalog, tieKeys);
  if (tree && trySpans(() => finder.find(tree, width)) === null) return null;
  const choices = tree ? finder.choices : outerChoice(sql, width);
  return choices.length ? ['ASC NULLS LAST', 'DESC NULLS FIRST'].map((way) => settle(sql, choices, way)) : [];
}

/** For a dialect that our parser doesn't read: the ORDER BY and LIMIT outside all parentheses. */
function outerChoice(sql: string, width: number): Choice[] {
  const level = atOneDepth(new SpanFinder(sql).tokens, 0);
  const limit = level.find((token) => ['limit', 'offset', 'fetch'].includes(word(token)));
  const order = level.findIndex((token) => word(token) === 'order');
  if ((!limit && order < 0) || (order >= 0 && word(level[order + 2]) === 'all')) return [];
  return [
    {
      at: limit?.start ?? sql.length,
      hasOrder: order >= 0,
      keys: positions(width),
    },
  ];
}

export function hasOuterOrder(sql: string, tree: Node | null): boolean {
  if (tree) return Boolean(as(tree, 'SelectStmt')?.sortClause);
  return atOneDepth(new SpanFinder(sql).tokens, 0).some((token) => word(token) === 'order');
}

/** Whether text that can't be edited, such as a view or a function's body, may hold a free choice. */
export function mayHoldChoice(words: string[], catalog: Catalog): boolean {
  return words.some(
    (name, i) =>
      ['limit', 'offset', 'fetch'].includes(name) ||
      (name === 'distinct' && words[i + 1] === 'on') ||
      (name === 'rows' && ['between', 'unbounded'].includes(words[i + 1] ?? '')) ||
      (words[i + 1] === '(' &&
        (name === 'array' ||
          ORDERED_AGGREGATES.test(name) ||
          ROW_FUNCTIONS.test(name) ||
          (catalog.functions[name]?.aggregate === true && !catalog.functions[name].builtIn))),
  );
}

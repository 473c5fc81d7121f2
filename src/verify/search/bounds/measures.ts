import type { SelectStmt } from 'libpg-query';
import { canonicalTree } from '../../../sql/fingerprint.js';
import { COMPARISONS, comparisonsIn } from '../../../sql/operators.js';
import { tryParse, type Node } from '../../../sql/parse.js';
import { SpanFinder, trySpans, type SelectLayout } from '../../../sql/spans.js';
import type { Span } from '../../../sql/text-edits.js';
import { as, conjuncts, findAll, lastName, walk } from '../../../sql/walk.js';

/** One comparison, read as the distance between its two sides. */
export interface Gap {
  key: string;
  operator: string;
  /** The left side minus the right. */
  sql: string;
  /** The ANDed condition that it is part of, when no row passes without it. */
  term: string | null;
  /** A stored column beside a constant, which the ordinary search meets by itself. */
  isPlain: boolean;
}

/** The comparisons that one SELECT makes of its rows, or of its groups. */
export interface Measure {
  gaps: Gap[];
  /** Its ANDed conditions, measured or not. */
  terms: string[];
  /** What it measures, apart from the conditions. */
  over: string;
  /** A query with a column for each expression, over the rows or groups that pass `filters`. */
  probe(expressions: string[], filters: string[]): string;
}

const MAX_PROBED_ROWS = 300;

class MeasureReader {
  private readonly spans: SpanFinder;
  private readonly ctes: (string | undefined)[];
  /** The statement's WITH, which a SELECT at any depth may read. */
  private readonly opening: string;

  constructor(
    private readonly sql: string,
    tree: Node,
    private readonly generated: string[],
  ) {
    this.spans = new SpanFinder(sql);
    this.ctes = findAll(tree, 'CommonTableExpr').map(({ ctename }) => ctename);
    const last = as(as(tree, 'SelectStmt')?.withClause?.ctes?.at(-1), 'CommonTableExpr');
    this.opening = last ? sql.slice(0, trySpans(() => this.spans.cteBody(last).end + 1) ?? 0) : '';
  }

  private text(of: Span | Node | undefined): string {
    const span = of && ('start' in of ? of : this.spans.expression(of));
    return span ? this.sql.slice(span.start, span.end) : '';
  }

  private gapsIn(terms: Node[], others: unknown, readsTables: boolean): Gap[] {
    const gaps: Gap[] = [];
    const isStored = (side: Node): boolean =>
      'ColumnRef' in side && !this.generated.includes(lastName(side.ColumnRef.fields));
    walk([terms, others], (node) => {
      for (const { left, operator, right, kind } of comparisonsIn(node)) {
        const isJoin = operator === '=' && 'ColumnRef' in left && 'ColumnRef' in right;
        if (isJoin || !['AEXPR_OP', 'AEXPR_BETWEEN'].includes(kind) || !COMPARISONS.includes(operator)) continue;
        const sides = [left, right].filter(
          (side) => findAll(side, 'ColumnRef').length + findAll(side, 'FuncCall').length,
        );
        gaps.push({
          key: canonicalTree([left, operator, right]),
          operator,
          sql: `(${this.text(left)}) - (${this.text(right)})`,
          term: terms.includes(node) ? this.text(node) : null,
          isPlain: sides.length === 0 || (readsTables && sides.length === 1 && sides.every(isStored)),
        });
      }
      return !('SelectStmt' in node);
    });
    return gaps;
  }

  private measure(gaps: Gap[], terms: Node[], listed: string, over: string, keyword: string, tail = ''): Measure {
    const probe = (expressions: string[], filters: string[]): string => {
      const columns = [listed, ...expressions.map((one, i) => `${one} AS gap_${i}`)].filter(Boolean).join(', ');
      const filter = filters.length > 0 ? `${keyword} ${filters.map((one) => `(${one})`).join(' AND ')}` : '';
      const names = expressions.map((_, i) => `gap_${i}`).join(', ');
      const rows = `SELECT ${columns} ${over} ${filter} ${tail}`;
      return `${this.opening} SELECT ${names} FROM (${rows}) AS measured LIMIT ${MAX_PROBED_ROWS}`;
    };
    return { gaps, terms: terms.map((term) => this.text(term)), over: `${over} ${keyword}`, probe };
  }

  read(select: SelectStmt): Measure[] {
    const { select: list, from, where, group, window }: SelectLayout = this.spans.layout(select);
    const { fromClause, whereClause, havingClause, targetList } = select;
    const readsTables =
      findAll(fromClause, 'SelectStmt').length === 0 &&
      !findAll(fromClause, 'RangeVar').some(({ relname }) => this.ctes.includes(relname));
    const [rowTerms, groupTerms] = [conjuncts(whereClause), conjuncts(havingClause)];
    const groups = [from, where, group].map((clause) => this.text(clause)).join(' ');
    // GROUP BY may refer to the select list, so that stays.
    return [
      this.measure(this.gapsIn(rowTerms, [], readsTables), rowTerms, '', this.text(from), 'WHERE'),
      this.measure(
        this.gapsIn(groupTerms, targetList, readsTables),
        groupTerms,
        this.text(list.body),
        groups,
        'HAVING',
        this.text(window),
      ),
    ];
  }
}

/** The measures of every SELECT in a statement, the innermost first. Some can't run alone, and only the engine can tell. */
export function readMeasures(sql: string, generated: string[]): Measure[] {
  const tree = tryParse(sql);
  if (!tree) return [];
  const reader = new MeasureReader(sql, tree, generated);
  const selects = findAll(tree, 'SelectStmt').filter(({ targetList, fromClause }) => targetList && fromClause);
  return selects
    .toReversed()
    .flatMap((select) => trySpans(() => reader.read(select)) ?? [])
    .filter(({ gaps }) => gaps.length > 0);
}

import type { FuncCall, SubLink } from 'libpg-query';
import { COMPARISONS } from '../../../sql/operators.js';
import type { Node } from '../../../sql/parse.js';
import { as, findAll, lastName, walk } from '../../../sql/walk.js';
import type { Formula } from '../model/model.js';
import { ALWAYS, type Grids } from './grids.js';
import { joinTerms, type Names, type Term, type TermReader } from './term.js';

export interface Output {
  name: string;
  term: Term;
}

/** What it takes for a query to have a row, and that row's columns. */
export interface Expansion {
  formula: Formula;
  outputs: Output[];
}

export interface Context extends Omit<Names, 'subquery' | 'note'> {
  /** Follows the body of a user's function. Null for any other. */
  call(call: FuncCall): Expansion | null;
  query(node: Node | undefined): Expansion;
}

const READS_TEXT = /^(to_date|to_number|to_timestamp)$/;

export const all = (parts: Formula[]): Formula => ({ kind: 'all', parts });
export const maybe = (part: Formula): Formula => ({ kind: 'maybe', part });
const hasSubquery = (root: Node): boolean => findAll(root, 'SubLink').length > 0;
const either = (part: Formula): Formula => ({ kind: 'either', part });

function isCondition(node: Node): boolean {
  const { kind, name } = as(node, 'A_Expr') ?? {};
  const isTest =
    kind !== undefined && kind !== 'AEXPR_NULLIF' && (kind !== 'AEXPR_OP' || COMPARISONS.includes(lastName(name)));
  return isTest || 'BoolExpr' in node || 'NullTest' in node || 'BooleanTest' in node;
}

/** Turns the expressions of one statement into formulas over stored values. */
export class Conditions {
  constructor(
    private readonly reader: TermReader,
    private readonly grids: Grids,
    private readonly context: Context,
  ) {}

  /** `needs` gains what the subqueries in the expression need to have a row, and a way through its functions. */
  term(node: Node, needs: Formula[]): Term {
    walk(node, (inner) => {
      const body = 'FuncCall' in inner ? this.context.call(inner.FuncCall) : null;
      if (body) needs.push(maybe(body.formula));
      return !('SubLink' in inner);
    });
    const subquery = (link: SubLink): Term => {
      if (link.subLinkType !== 'EXPR_SUBLINK' && link.subLinkType !== 'ARRAY_SUBLINK') {
        needs.push(either(this.sublink(link)));
        return joinTerms([]);
      }
      const { formula, outputs } = this.context.query(link.subselect);
      needs.push(maybe(formula));
      return joinTerms(
        outputs.map(({ term }) => term),
        link.subLinkType === 'EXPR_SUBLINK' ? outputs[0]?.term.sql : null,
      );
    };
    return this.reader.read(node, {
      column: (ref) => this.context.column(ref),
      param: (n) => this.context.param(n),
      subquery,
      note: (term) => this.grids.note(term),
    });
  }

  /** A value that is returned, stored or sorted by. `needs` gains the branches inside it too. */
  value(node: Node, needs: Formula[]): Term {
    const term = this.term(node, needs);
    this.grids.suggest(term);
    this.grids.note(term);
    if (isCondition(node) && !hasSubquery(node)) needs.push(either(this.condition(node)));
    else needs.push(...this.branches(node));
    return term;
  }

  condition(node: Node | undefined): Formula {
    if (!node) return ALWAYS;
    if ('SubLink' in node && node.SubLink.subLinkType !== 'EXPR_SUBLINK') return this.sublink(node.SubLink);
    if ('BoolExpr' in node) {
      const parts = (node.BoolExpr.args ?? []).map((arg) => this.condition(arg));
      if (node.BoolExpr.boolop === 'NOT_EXPR') return { kind: 'not', part: parts[0] ?? ALWAYS };
      return { kind: node.BoolExpr.boolop === 'AND_EXPR' ? 'all' : 'any', parts };
    }
    const needs: Formula[] = [];
    const { kind, name, lexpr, rexpr } = as(node, 'A_Expr') ?? {};
    const operator = kind === 'AEXPR_NOT_DISTINCT' ? '=' : kind === 'AEXPR_OP' ? lastName(name) : '';
    const test =
      lexpr && rexpr && COMPARISONS.includes(operator)
        ? this.compareRows(this.items(lexpr, needs), operator, this.items(rexpr, needs))
        : this.grids.test(this.term(node, needs));
    // The rows of a scalar subquery are no part of the test's truth, so they stay when it is to be false.
    const extras = [...needs, ...this.branches(node)];
    return extras.length ? all([test, ...extras]) : test;
  }

  private items(node: Node, needs: Formula[]): Term[] {
    return (as(node, 'RowExpr')?.args ?? [node]).map((item) => this.term(item, needs));
  }

  private compareRows(left: Term[], operator: string, right: Term[]): Formula {
    const pair = (i: number, how: string): Formula =>
      this.grids.compare(left[i] as Term, how, right[i] ?? joinTerms([]));
    if (left.length === 1) return pair(0, operator);
    const equalUpTo = (end: number): Formula[] => left.slice(0, end).map((_, i) => pair(i, '='));
    if (operator === '=') return all(equalUpTo(left.length));
    return { kind: 'any', parts: left.map((_, i) => all([...equalUpTo(i), pair(i, operator)])) };
  }

  private sublink({ subLinkType, subselect, testexpr, operName }: SubLink): Formula {
    const { formula, outputs } = this.context.query(subselect);
    if (!testexpr) return formula;
    const needs: Formula[] = [];
    const right = outputs.map(({ term }) => term);
    const test = this.compareRows(this.items(testexpr, needs), lastName(operName) || '=', right);
    return all([subLinkType === 'ALL_SUBLINK' ? maybe(formula) : formula, test, ...needs]);
  }

  /** The tests inside an expression, each of which should be seen both to hold and to fail. */
  private branches(root: Node): Formula[] {
    const found: Formula[] = [];
    walk(Object.values(root), (node) => {
      if ('SubLink' in node || (isCondition(node) && hasSubquery(node))) return !('SubLink' in node);
      if (isCondition(node)) found.push(either(this.condition(node)));
      else found.push(...this.implicitTests(node));
      return !isCondition(node);
    });
    return [...found, ...this.implicitTests(root)];
  }

  private implicitTests(node: Node): Formula[] {
    const { arg, args = [] } = as(node, 'CaseExpr') ?? {};
    const nullIf = as(node, 'A_Expr')?.kind === 'AEXPR_NULLIF' ? as(node, 'A_Expr') : undefined;
    const pairs = nullIf ? [[nullIf.lexpr, nullIf.rexpr]] : args.map((when) => [arg, as(when, 'CaseWhen')?.expr]);
    const parses = 'TypeCast' in node || READS_TEXT.test(lastName(as(node, 'FuncCall')?.funcname));
    if ((parses || pairs.length > 0) && hasSubquery(node)) return [];
    if (parses) {
      // Asking whether it is NULL shows which texts it can't read, and those are then tried only rarely.
      const term = this.term(node, []);
      const isText = term.leaves.length === 1 && /text|char|json/.test(term.leaves[0]?.field.type.baseType ?? '');
      if (isText) this.grids.test(joinTerms([term], `(${term.sql}) IS NULL`));
    }
    const tests = pairs.flatMap(([a, b]) =>
      a && b ? [this.grids.compare(this.term(a, []), '=', this.term(b, []))] : [],
    );
    return tests.length ? [either({ kind: 'any', parts: tests })] : [];
  }
}

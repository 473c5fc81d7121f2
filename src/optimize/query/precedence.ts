import type { Node } from '../../sql/parse.js';
import { as, lastName, typeOf } from '../../sql/walk.js';

/** How tightly each form of expression binds. */
export const BINDS = { or: 1, and: 2, not: 3, is: 4, comparison: 5, other: 6, sum: 7, product: 8, cast: 9, atom: 10 };

const OPERATORS: Record<string, number> = {
  ...Object.fromEntries(['=', '<>', '<', '<=', '>', '>='].map((name) => [name, BINDS.comparison])),
  '+': BINDS.sum,
  '-': BINDS.sum,
  '*': BINDS.product,
  '/': BINDS.product,
  '%': BINDS.product,
};

export function precedenceOf(node: Node): number {
  if ('BoolExpr' in node) return { OR_EXPR: BINDS.or, AND_EXPR: BINDS.and }[String(node.BoolExpr.boolop)] ?? BINDS.not;
  if ('NullTest' in node || 'BooleanTest' in node) return BINDS.is;
  if ('SubLink' in node) return node.SubLink.testexpr ? BINDS.comparison : BINDS.atom;
  // AT TIME ZONE is a function call in the tree and an operator in the text.
  if (lastName(as(node, 'FuncCall')?.funcname) === 'timezone' || 'CollateClause' in node) return BINDS.product;
  const operator = as(node, 'A_Expr');
  if (!operator || operator.kind === 'AEXPR_NULLIF') return BINDS.atom;
  return operator.kind === 'AEXPR_OP' ? (OPERATORS[lastName(operator.name)] ?? BINDS.other) : BINDS.is;
}

/** Whether text that binds this tightly needs parentheses as an operand of `parent`. */
export function needsParentheses(own: number, parent: Node | undefined): boolean {
  if (!parent) return false;
  if (['TypeCast', 'A_Indirection'].includes(typeOf(parent))) return own < BINDS.atom;
  const outer = precedenceOf(parent);
  if (outer === BINDS.atom) return false;
  return 'BoolExpr' in parent ? own < outer : own <= Math.max(outer, BINDS.comparison);
}

import type { Node } from './parse.js';
import { as, lastName } from './walk.js';

/** For each comparison, the one that holds when its sides are swapped. */
export const MIRRORED: Record<string, string> = { '=': '=', '<>': '<>', '<': '>', '>': '<', '<=': '>=', '>=': '<=' };
/** For each comparison, the one that holds where it is false. */
export const NEGATED: Record<string, string> = { '=': '<>', '<>': '=', '<': '>=', '>': '<=', '<=': '>', '>=': '<' };
export const COMPARISONS = Object.keys(MIRRORED);

/** The tests that one node makes: a BETWEEN is two, and an IN list one for each item. */
export function comparisonsIn(node: Node): { left: Node; operator: string; right: Node; kind: string }[] {
  const { kind = '', name, lexpr: left, rexpr } = as(node, 'A_Expr') ?? {};
  const operatorAt = (i: number): string => (kind.includes('BETWEEN') ? (i ? '<=' : '>=') : lastName(name));
  const items = as(rexpr, 'List')?.items ?? (rexpr ? [rexpr] : []);
  return left ? items.map((right, i) => ({ left, operator: operatorAt(i), right, kind })) : [];
}

import type { Node } from '../../sql/parse.js';
import { as, lastName } from '../../sql/walk.js';
import { INTEGER_TYPES, integerOf } from '../query/constants.js';
import type { Query } from '../query/query.js';

/** The values of a column for which an expression over it equals some value: one, or those from `low` up to `high`. */
export type Preimage =
  | { value: string }
  | {
      low: string;
      high: string;
      /** The range holds all of them and perhaps more, so the original test must stay. */
      loose?: boolean;
    };

/** An expression over one column that never falls as the column rises, or never rises when `reversed`. */
export interface Inverse {
  column: Node;
  reversed?: boolean;
  /** It keeps equality but not order. */
  onlyEquality?: boolean;
  /** Null when it can't be worked out for this value. */
  preimage(value: Node): Preimage | null;
}

export type FindInverse = (query: Query, expression: Node) => Inverse | null;

/** The type of a column, or of integer arithmetic on one, which is undone a step at a time. Else empty. */
export function typeOfColumn(query: Query, node: Node | undefined): string {
  const { name, lexpr, rexpr } = as(node, 'A_Expr') ?? {};
  if (['+', '-', '*', '/'].includes(lastName(name))) {
    const type =
      integerOf(rexpr) !== undefined
        ? typeOfColumn(query, lexpr)
        : integerOf(lexpr) !== undefined
          ? typeOfColumn(query, rexpr)
          : '';
    return INTEGER_TYPES.includes(type) ? type : '';
  }
  const stored = query.storedColumn(query.columnAt(node));
  return stored && !stored.isArray ? stored.baseType : '';
}

import type { Node } from '../../sql/parse.js';
import type { Query } from '../query/query.js';

/** The values of a column for which an expression over it equals some value: one, or those from `low` up to `high`. */
export type Preimage = { value: string } | { low: string; high: string };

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

export function typeOfColumn(query: Query, node: Node | undefined): string {
  const stored = query.storedColumn(query.columnAt(node));
  return stored && !stored.isArray ? stored.baseType : '';
}

import type { Cell } from '../../schemas/rows.js';

export interface Side {
  /** One statement, with placeholders as `$1, $2, …`. */
  sql: string;
  paramNames?: (string | null)[];
}

/** Two statements to compare on one testbed. */
export interface Pair {
  before: Side;
  after: Side;
  /** Fixed parameter values. They are searched when left out. */
  params?: Cell[];
  /** Statements run between the two, in the same transaction, so that `after` sees the migrated rows. */
  migration?: string[];
  /**
   * Stored columns that come with the change, as `table.column`. When this is given, they and the columns that only
   * the new statement returns are not compared: the old one had nothing to say of them.
   */
  addedColumns?: string[];
}

export interface CompareOptions {
  /** False compares on the testbed's rows only. */
  search?: boolean;
  /** The search's budget, so that a rerun gives the same verdict. */
  trials?: number;
  /** A `Date.now()` after which the work stops and says that it was cut short. */
  deadline?: number;
  maxDiffRows?: number;
  /** Significant digits to which floats compare; 9 by default. */
  floatDigits?: number;
  timeZone?: string;
  /** Tenant keys, as `tenant_id` or `orders.tenant_id`. */
  protectedColumns?: string[];
}

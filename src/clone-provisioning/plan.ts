import type { Cell } from '../schemas/rows.js';

export interface PlanNode {
  /** Such as `Seq Scan` or `Hash Join`. */
  type: string;
  /** What the engine itself calls this way to read a table, where that is not `type`. */
  words?: string;
  table: string | null;
  index: string | null;
  /** Such as `SubPlan` or `InitPlan`. */
  relationship: string | null;
  /** Its index, join and filter conditions, as the engine prints them. */
  conditions: string[];
  /** An index narrows the rows that it reads. */
  byKey?: boolean;
  cost: number;
  estimatedRows: number;
  /** Only with `analyze`. `ms` and `rows` cover all loops, and `ms` covers the children. */
  actual: { ms: number; rows: number; loops: number; rowsRemoved: number } | null;
  children: PlanNode[];
}

export type Plan = PlanNode;

export interface ExplainOptions {
  /** Left out, the plan is the generic one, which holds for any values. */
  params?: Cell[];
  /** Runs the statement. The caller rolls back a write. */
  analyze?: boolean;
  timeoutMs?: number;
}

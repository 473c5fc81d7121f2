import type { Node } from '../../../sql/parse.js';
import { as } from '../../../sql/walk.js';

export interface UnitStatement {
  sql: string;
  /** Parameters of one name take one value throughout a unit. */
  paramNames: (string | null)[];
  /** Stopping a session right after it would show nothing new. */
  isAside?: boolean;
}

/** What one session does from start to end: a statement, a call or a transaction. */
export interface Unit {
  /** As a message names it. */
  name: string;
  /** With its own BEGIN and COMMIT. Without them, each statement commits by itself. */
  statements: UnitStatement[];
  /** The values of a `routine` are any that its signature takes. Those of an `application` come from code that we can't see. */
  kind: 'application' | 'routine' | 'migration';
  /** Its code may put keys in order before it sends them. */
  maySort?: boolean;
}

/** One unit at the two revisions. */
export interface Versions {
  before: Unit | null;
  after: Unit;
}

export type Role = 'begin' | 'end' | 'setting' | 'work';

export function roleOf(tree: Node | null): Role {
  const kind = as(tree, 'TransactionStmt')?.kind;
  if (kind === 'TRANS_STMT_COMMIT' || kind === 'TRANS_STMT_ROLLBACK') return 'end';
  if (kind === 'TRANS_STMT_BEGIN' || kind === 'TRANS_STMT_START') return 'begin';
  const setting = as(tree, 'VariableSetStmt')?.name?.toLowerCase();
  if (setting === 'transaction' || setting === 'transaction_isolation') return 'begin';
  return kind || setting ? 'setting' : 'work';
}

export function inTransaction(
  statements: UnitStatement[],
  isolation: string | null = null,
  end = 'COMMIT',
): UnitStatement[] {
  const begin = isolation ? `BEGIN ISOLATION LEVEL ${isolation.toUpperCase()}` : 'BEGIN';
  return [{ sql: begin, paramNames: [] }, ...statements, { sql: end, paramNames: [] }];
}

import type { TransactionMode } from '../../schemas/config.js';
import { as } from '../../sql/walk.js';
import type { ScriptStatement } from './script-statements.js';

/** Statements whose locks are released together. */
export interface Transaction {
  statements: ScriptStatement[];
  /** False for a lone statement that its tool sends outside any transaction block. */
  isBlock: boolean;
  end: 'COMMIT' | 'ROLLBACK';
}

const BOUNDARIES: Record<string, 'BEGIN' | Transaction['end']> = {
  TRANS_STMT_BEGIN: 'BEGIN',
  TRANS_STMT_START: 'BEGIN',
  TRANS_STMT_COMMIT: 'COMMIT',
  TRANS_STMT_ROLLBACK: 'ROLLBACK',
};

export function boundaryOf({ tree }: ScriptStatement): 'BEGIN' | Transaction['end'] | undefined {
  return BOUNDARIES[as(tree, 'TransactionStmt')?.kind ?? ''];
}

/** Groups a script as the server would: the author's own COMMIT also ends the transaction that the tool opened. */
export function transactionsOf(statements: ScriptStatement[], mode: TransactionMode): Transaction[] {
  const transactions: Transaction[] = [];
  const start = (isBlock: boolean): Transaction => {
    const transaction: Transaction = { statements: [], isBlock, end: 'COMMIT' };
    transactions.push(transaction);
    return transaction;
  };
  let open = mode === 'file' ? start(true) : null;
  for (const statement of statements) {
    const boundary = boundaryOf(statement);
    if (boundary === 'BEGIN') open ??= start(true);
    (open ?? start(false)).statements.push(statement);
    if (open && boundary && boundary !== 'BEGIN') {
      open.end = boundary;
      open = as(statement.tree, 'TransactionStmt')?.chain ? start(true) : null;
    }
  }
  return transactions.filter((transaction) => transaction.statements.length > 0);
}

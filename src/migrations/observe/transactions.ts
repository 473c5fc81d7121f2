import type { Query, Script } from '../../discovery/project/schema-project.js';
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

/** Scripts with their statements, in the order that they run. */
export type Scripts = [Script, ScriptStatement[]][];

/** The scripts in runs, at the end of each of which their tool commits. */
export function byCommit(scripts: Scripts): Scripts[] {
  const runs: Scripts[] = [];
  for (const [at, entry] of scripts.entries()) {
    const [mode, before] = [entry[0].transaction, scripts[at - 1]?.[0].transaction];
    if (before && (mode === 'previous' || (mode === 'deploy' && before === 'deploy'))) runs.at(-1)?.push(entry);
    else runs.push([entry]);
  }
  return runs;
}

function queriesOf([{ queries = [] }, statements]: Scripts[number]): [ScriptStatement[], Query['outside']][] {
  const left = [...statements];
  const sent = queries.map(({ statements: count, outside }): [ScriptStatement[], Query['outside']] => [
    left.splice(0, count),
    outside,
  ]);
  return [...sent, ...left.map((one): [ScriptStatement[], false] => [[one], false])];
}

function transactionsOfRun(run: Scripts): Transaction[] {
  const transactions: Transaction[] = [];
  const start = (isBlock: boolean): Transaction => {
    const transaction: Transaction = { statements: [], isBlock, end: 'COMMIT' };
    transactions.push(transaction);
    return transaction;
  };
  let open = run[0]?.[0].transaction === 'statement' ? null : start(true);
  for (const [statements, outside] of run.flatMap(queriesOf)) {
    if (outside) open = null;
    // The server opens this one by itself, and ends it with the query.
    let implicit: Transaction | null = null;
    for (const statement of statements) {
      const boundary = boundaryOf(statement);
      if (boundary === 'BEGIN') [open, implicit] = [open ?? implicit ?? start(true), null];
      if (!open && statements.length > 1) implicit ??= start(true);
      const current: Transaction = open ?? implicit ?? start(false);
      current.statements.push(statement);
      if (current.isBlock && boundary && boundary !== 'BEGIN') {
        current.end = boundary;
        [open, implicit] = [as(statement.tree, 'TransactionStmt')?.chain ? start(true) : null, null];
      }
    }
    if (outside) open = start(true);
  }
  return transactions.filter((transaction) => transaction.statements.length > 0);
}

/** Groups scripts as the server would: the author's own COMMIT also ends the transaction that the tool opened. */
export function transactionsOf(scripts: Scripts): Transaction[] {
  return byCommit(scripts).flatMap(transactionsOfRun);
}

import { parseAll, SqlSyntaxError, type Node } from '../../../../sql/parse.js';
import { RUNS_TEXT } from '../../../../sql/plain-read.js';
import { as, findAll, lastName, literalText, typeOf, type NodeType } from '../../../../sql/walk.js';
import { SqlError } from '../../../engine.js';

/** Writes that hide inside these, such as a writing CTE, are refused by the read-only transaction itself. */
const READING: NodeType[] = [
  'SelectStmt',
  'ExplainStmt',
  'VariableShowStmt',
  'VariableSetStmt',
  'TransactionStmt',
  'PrepareStmt',
  'ExecuteStmt',
  'DeallocateStmt',
  'DeclareCursorStmt',
  'FetchStmt',
  'ClosePortalStmt',
];

/** Built-in functions that act on the server although the transaction is read-only. */
const ACTING_FUNCTION =
  /^(set_config|lo_\w+|lowrite|(brin|gin)_\w+|pg_(terminate|cancel|reload|rotate|promote|switch|create|copy|drop|backup|start|stop|log|logical|replication|wal_replay|file|import|notify|advisory|try_advisory|stat_reset|stat_statements_reset|restore|clear)\w*)$/;

/** Every later statement would run as read-write. */
function liftsReadOnly(tree: Node): boolean {
  const setting = as(tree, 'VariableSetStmt');
  if (setting?.name?.toLowerCase().endsWith('transaction_read_only')) return true;
  return findAll(tree, 'DefElem').some(
    ({ defname, arg }) => defname === 'transaction_read_only' && literalText(arg) !== '1',
  );
}

function objectionTo(tree: Node): string | null {
  if (!READING.includes(typeOf(tree)) || as(tree, 'TransactionStmt')?.gid) return 'this statement';
  if (liftsReadOnly(tree)) return 'leaving read-only mode';
  // EXPLAIN ANALYZE runs these even in a read-only transaction.
  const creates = findAll(tree, 'SelectStmt').some((select) => select.intoClause);
  const explained = as(tree, 'ExplainStmt')?.query;
  if (creates || as(explained, 'CreateTableAsStmt') || as(explained, 'RefreshMatViewStmt')) return 'this statement';
  const call = findAll(tree, 'FuncCall')
    .map(({ funcname }) => lastName(funcname))
    .find((name) => ACTING_FUNCTION.test(name) || RUNS_TEXT.test(name));
  return call ? `${call}()` : null;
}

/** Why `sql` may not run on a source database, if it may not. */
export function refuseOnSource(sql: string): SqlError | null {
  try {
    const objection = parseAll(sql)
      .map(({ tree }) => objectionTo(tree))
      .find(Boolean);
    return objection ? new SqlError(`the source database is read-only, so ${objection} is refused`, 'read_only') : null;
  } catch (error) {
    if (error instanceof SqlSyntaxError) return new SqlError(error.message, 'syntax', { position: error.offset + 1 });
    throw error;
  }
}

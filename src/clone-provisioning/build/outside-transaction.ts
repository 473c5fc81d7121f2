import { quoteName } from '../../sql/quote.js';
import type { ParsedPiece } from '../../sql/split.js';
import { withoutKeywords } from '../../sql/tokens.js';
import { as } from '../../sql/walk.js';

/** A statement of a script, and the SQL that is run for it. */
export interface Prepared {
  piece: ParsedPiece;
  sql: string;
}

/** Statements written for one transaction, changed to do the same when each commits on its own. */
export function outsideTransaction(statements: Prepared[]): { steps: Prepared[]; cleanUp: string[] } {
  const cleanUp: string[] = [];
  const steps = statements.flatMap(({ piece, sql }): Prepared[] => {
    const { tree } = piece;
    if (as(tree, 'LockStmt') ?? as(tree, 'TransactionStmt') ?? as(tree, 'ConstraintsSetStmt')) return [];
    const setting = as(tree, 'VariableSetStmt');
    if (setting?.is_local && setting.name === 'search_path') {
      const save = "SELECT set_config('querydoc.search_path', current_setting('search_path'), false)";
      const restore = "SELECT set_config('search_path', current_setting('querydoc.search_path'), false)";
      const isFirst = !cleanUp.includes(restore);
      cleanUp.push(restore);
      return [{ piece, sql: `${isFirst ? `${save};` : ''}${withoutKeywords(sql, 'local')}` }];
    }
    if (setting?.is_local) return [{ piece, sql: withoutKeywords(sql, 'local') }];
    const [table, into] = [as(tree, 'CreateStmt'), as(tree, 'CreateTableAsStmt')?.into];
    if ((table?.oncommit ?? into?.onCommit) !== 'ONCOMMIT_DROP') return [{ piece, sql }];
    cleanUp.push(`DROP TABLE IF EXISTS pg_temp.${quoteName((table?.relation ?? into?.rel)?.relname ?? '')}`);
    return [{ piece, sql: withoutKeywords(sql, 'on', 'commit', 'drop') }];
  });
  return { steps, cleanUp };
}

import { adaptStatement } from '../../sql/dialects/postgres/adapt-statement.js';
import type { ObservedStep } from '../observe/observer.js';
import { boundaryOf } from '../observe/transactions.js';
import { tokenize } from '../../sql/parse.js';
import { applyEdits } from '../../sql/text-edits.js';
import { as, findAll, typeOf } from '../../sql/walk.js';

export interface Carried {
  step: ObservedStep;
  sql: string;
}

/** These change neither the rows nor what a query means. */
const NEEDLESS = ['VacuumStmt', 'ClusterStmt', 'ReindexStmt', 'GrantStmt', 'CommentStmt', 'LockStmt'];
const CONCURRENT = ['IndexStmt', 'DropStmt', 'AlterTableStmt'];

function withoutConcurrently(sql: string): string {
  const word = tokenize(sql).find(({ kind, text }) => kind === 'keyword' && text.toLowerCase() === 'concurrently');
  return word ? applyEdits(sql, [{ ...word, text: '' }]) : sql;
}

/** Null when the step has no form that runs inside a transaction. */
function carriedSql(step: ObservedStep): string[] | null {
  const { statement, effect, transaction, outcome } = step;
  const { tree, sql } = statement;
  if (outcome === 'excused' || transaction.end === 'ROLLBACK') return [];
  if (outcome !== 'ran' || !tree || statement.copyData !== undefined) return null;
  const setsMode = as(tree, 'VariableSetStmt')?.kind === 'VAR_SET_MULTI';
  if (boundaryOf(statement) || setsMode || NEEDLESS.includes(typeOf(tree))) return [];
  if (!effect?.locksSeen) return CONCURRENT.includes(typeOf(tree)) ? [withoutConcurrently(sql)] : null;
  const adapted = adaptStatement(sql, tree, new Set()).sql;
  return adapted ? [adapted] : [];
}

/** A new enum value can't be used until it is committed. */
function usesNewEnumValue(steps: ObservedStep[]): boolean {
  const trees = steps.map(({ statement }) => statement.tree);
  const added = findAll(trees, 'AlterEnumStmt').flatMap(({ oldVal, newVal }) => (oldVal ? [] : [newVal]));
  return findAll(trees, 'A_Const').some(({ sval }) => sval && added.includes(sval.sval));
}

/** The migrations as statements for one transaction, or null when they have no such form or did not pass. */
export function carryOf(steps: ObservedStep[]): Carried[] | null {
  if (usesNewEnumValue(steps)) return null;
  const carried: Carried[] = [];
  for (const step of steps) {
    const statements = carriedSql(step);
    if (!statements) return null;
    carried.push(...statements.map((sql) => ({ step, sql })));
  }
  return carried;
}

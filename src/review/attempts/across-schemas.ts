import type { Node } from '../../sql/parse.js';
import { gapBehind } from '../../clone-provisioning/build/gap-behind.js';
import type { SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import type { Statement } from '../../extract/statement.js';
import { isPlannable } from '../../sql/classify.js';
import { typeOf } from '../../sql/walk.js';
import { type Comparison, type Side, type SideStatement, isPlanned } from '../comparison/comparison.js';
import type { Database } from '../comparison/database.js';
import { leftOutColumn } from './own-values.js';
import { tryStatement } from './try-statement.js';

/** They have no plan, but read or change rows. */
const COMMANDS = ['CallStmt', 'CopyStmt', 'TruncateStmt', 'RefreshMatViewStmt', 'LockStmt'];

export function usesRows(tree: Node | null): tree is Node {
  return tree !== null && (isPlannable(tree) || COMMANDS.includes(typeOf(tree)));
}

/** The reason to skip a statement whose failure on the head says nothing of the migration. */
export function excuseOnHead(error: SqlError, sql: string, head: Testbed): string | null {
  if (error.hitLimit) return 'timeout';
  return gapBehind(error, sql, head.gaps) ? 'schema_gap' : null;
}

async function sideOn(testbed: Testbed, statement: SideStatement): Promise<Side> {
  const attempt = await tryStatement(testbed, statement.sql);
  const error = attempt.kind === 'planned' ? await leftOutColumn(testbed, attempt.sql) : null;
  return { statement, testbed, attempt: error ? { kind: 'failed', error } : attempt };
}

export function isBroken({ before, after }: Pick<Comparison, 'before' | 'after'>): boolean {
  return after?.attempt.kind === 'failed' && before?.attempt.kind !== 'failed';
}

/** One statement on the base and on the head: a form of it that breaks between the two, or else its first. */
export async function tryAcross(
  statement: Statement,
  { base, head }: Database,
): Promise<{ before: Side; after: Side }> {
  const tryForm = async (form: Statement): Promise<{ before: Side; after: Side }> => {
    const [after, before] = [await sideOn(head, form), await sideOn(base, form)];
    // A new overload leaves the engine unable to infer a type that it inferred before.
    const error = isPlanned(before) && !before.attempt.uncastError && isPlanned(after) && after.attempt.uncastError;
    return { before, after: error ? { ...after, attempt: { kind: 'failed', error, unlessTyped: true } } : after };
  };
  const first = await tryForm(statement);
  for (const variant of isBroken(first) ? [] : statement.variants) {
    const sides = await tryForm({ ...statement, ...variant });
    if (isBroken(sides)) return sides;
  }
  return first;
}

import type { Statement } from '../../extract/statement.js';
import { type Unit, inTransaction } from '../../verify/concurrency/units/unit.js';
import type { Comparison } from '../comparison/comparison.js';
import type { Database, RecordedTransaction } from '../comparison/database.js';

export interface EditedTransaction {
  before: RecordedTransaction;
  after: RecordedTransaction;
}

export function recordedUnit({ statements, isolation }: RecordedTransaction): Unit {
  const [{ file, line }] = statements as [Statement];
  return {
    name: `the transaction at \`${file}:${line}\``,
    kind: 'application',
    statements: inTransaction(statements, isolation),
    maySort: true,
  };
}

export function shapeOf({ statements, isolation }: RecordedTransaction): string {
  return JSON.stringify([isolation, statements.map(({ id }) => id)]);
}

/** The recorded transactions that only the head sends, each with the one most like it that only the base sends. */
export async function editedTransactions(
  { transactions }: Database,
  comparisons: Comparison[],
): Promise<EditedTransaction[]> {
  if (!transactions) return [];
  const [olds, news] = [await transactions('base'), await transactions('head')];
  const only = (some: RecordedTransaction[], others: RecordedTransaction[]): RecordedTransaction[] => {
    const shapes = new Set(others.map(shapeOf));
    return some.filter((one) => !shapes.has(shapeOf(one)));
  };
  const isSame = (old: Statement, now: Statement): boolean =>
    old.id === now.id ||
    comparisons.some(({ before, after }) => before?.statement.id === old.id && after?.statement.id === now.id);
  const gone = only(olds, news);
  return only(news, olds).flatMap((after) => {
    const likeness = ({ statements }: RecordedTransaction): number =>
      statements.filter((old) => after.statements.some((now) => isSame(old, now))).length /
      Math.max(statements.length, after.statements.length);
    const [before] = gone.filter((one) => likeness(one) >= 0.5).sort((a, b) => likeness(b) - likeness(a));
    return before ? { before, after } : [];
  });
}

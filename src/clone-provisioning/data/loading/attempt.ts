import { SqlError, type Clone, type Limits, type Result } from '../../engine.js';

/** Loading may rightly take longer than one reviewed statement. */
export const LOAD_LIMITS: Limits = { timeoutMs: 300_000 };

/** The engine's refusal of `work`, or null when it went through. A limit that is hit still throws. */
export async function refusalOf(work: Promise<unknown>): Promise<SqlError | null> {
  try {
    await work;
    return null;
  } catch (error) {
    if (error instanceof SqlError && !error.hitLimit) return error;
    throw error;
  }
}

/** Runs statements in one round trip, all or none, and gives the last one's result. */
export async function runTogether(clone: Clone, statements: string[], limits = LOAD_LIMITS): Promise<Result> {
  const needsOwn = !clone.dialect.can.implicitTransactions && statements.length > 1;
  const sql = statements.join('\n;');
  const outcomes = await clone.batch(
    (needsOwn ? ['BEGIN', sql] : [sql]).map((one) => ({ sql: one })),
    limits,
  );
  const outcome = outcomes.at(-1);
  if (needsOwn) await clone.query(outcome instanceof SqlError ? 'ROLLBACK' : 'COMMIT', undefined, limits);
  if (!outcome || outcome instanceof SqlError) throw outcome;
  return outcome;
}

/**
 * Finds the first item that the engine refuses, after it refused them all together. The items before it are kept.
 * Null when they all go through in smaller runs.
 */
export async function firstRefused<Item>(
  items: Item[],
  send: (items: Item[]) => Promise<unknown>,
): Promise<{ item: Item; error: SqlError } | null> {
  const middle = Math.ceil(items.length / 2);
  for (const half of [items.slice(0, middle), items.slice(middle)]) {
    const error = half.length > 0 ? await refusalOf(send(half)) : null;
    const found = error && (half.length === 1 ? { item: half[0] as Item, error } : await firstRefused(half, send));
    if (found) return found;
  }
  return null;
}

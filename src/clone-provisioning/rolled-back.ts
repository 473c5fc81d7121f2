import type { Clone } from './engine.js';

/** Runs `work` in a transaction that is always rolled back. */
export async function rolledBack<T>(clone: Clone, work: () => Promise<T>): Promise<T> {
  await clone.query('BEGIN');
  try {
    return await work();
  } finally {
    // A batch returns its errors: a limit may have ended the transaction already.
    await clone.batch([{ sql: 'ROLLBACK' }]);
  }
}

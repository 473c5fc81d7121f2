import { SqlError, type Clone } from '../../clone-provisioning/engine.js';

/** Runs statements that we wrote, or that have been split already, in one round trip. */
export async function runAll(clone: Clone, statements: string[]): Promise<void> {
  if (statements.length === 0) return;
  const failure = (await clone.batch(statements.map((sql) => ({ sql })))).find((one) => one instanceof SqlError);
  if (failure) throw failure;
}

/** Runs `work` on one snapshot and one clock, and undoes it. Inside a caller's transaction it uses a savepoint. */
export async function inScratch<T>(clone: Clone, timeZone: string | undefined, work: () => Promise<T>): Promise<T> {
  const { dialect } = clone;
  const isNested =
    dialect.can.savepoints && !((await clone.batch([{ sql: 'SAVEPOINT scratch' }]))[0] instanceof SqlError);
  const { set = [], unset = [] } = timeZone ? dialect.timeZone(timeZone) : {};
  const end = [...(isNested ? ['ROLLBACK TO scratch', 'RELEASE scratch'] : ['ROLLBACK']), ...unset];
  try {
    await runAll(clone, isNested ? set : [dialect.begin, ...set]);
    return await work();
  } finally {
    // A batch returns its errors: a limit may have ended the transaction already.
    await clone.batch(end.map((sql) => ({ sql })));
  }
}

/** Marks a state inside `inScratch`, and the statement that goes back to it. With no savepoints it starts again. */
export function checkpoint(clone: Clone, name: string): { set: string[]; back: string } {
  if (clone.dialect.can.savepoints) return { set: [`SAVEPOINT ${name}`], back: `ROLLBACK TO ${name}` };
  return { set: [], back: 'ROLLBACK; BEGIN' };
}

/** Gives the engine's refusal of `work` in place of throwing it, with the transaction still usable. */
export async function attempt<T>(clone: Clone, work: () => Promise<T>): Promise<T | SqlError> {
  const { set, back } = checkpoint(clone, 'attempt');
  await runAll(clone, set);
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof SqlError) || error.hitLimit) throw error;
    await clone.batch([{ sql: back }]);
    return error;
  }
}

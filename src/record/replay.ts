import { SqlError, type Clone } from '../clone-provisioning/engine.js';
import type { ApplicationLogin } from '../clone-provisioning/engines/postgres/server/application-login.js';
import type { Recording } from './statements/recording.js';

const LIMITS = { timeoutMs: 600_000, maxRows: 0 };

/**
 * Sends again what `--migrate` committed at the base, the tool's own notes included, so that the head's command finds
 * the database as a deploy would. Gives the first error, if there was one.
 */
export async function replay({ migrated, names }: Recording, login: ApplicationLogin): Promise<string | null> {
  const renamed = (text: string): string => text.replaceAll(names[0], login.database).replaceAll(names[1], login.role);
  const committed = migrated.filter(({ failed }) => !failed);
  const lastOf = new Map(committed.map(({ session }, at) => [session, at]));
  const sessions = new Map<number, Clone & { end(): void }>();
  let fault: string | null = null;
  try {
    for (const [at, { database, session, statements, isBlock }] of committed.entries()) {
      const clone = sessions.get(session) ?? login.session(renamed(database));
      sessions.set(session, clone);
      try {
        for (const { sql, copied } of isBlock ? [{ sql: 'BEGIN' }, ...statements, { sql: 'COMMIT' }] : statements) {
          if (copied === undefined) await clone.query(renamed(sql), [], LIMITS);
          else await clone.copyIn(sql, [Buffer.from(copied, 'base64')], LIMITS);
        }
      } catch (error) {
        if (!(error instanceof SqlError)) throw error;
        fault ??= error.message;
        await clone.batch([{ sql: 'ROLLBACK' }]);
      }
      // A database can't be dropped or copied while a session is in it.
      if (lastOf.get(session) === at) clone.end();
    }
  } finally {
    for (const clone of sessions.values()) clone.end();
  }
  return fault;
}

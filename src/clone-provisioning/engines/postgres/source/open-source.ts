import { randomBytes } from 'node:crypto';
import { DEFAULT_TIMEOUT_MS } from '../../resources/engine-limits.js';
import { SqlError, type Clone } from '../../../engine.js';
import { logIn, parseServerUrl, type ServerUrl } from '../server/server-url.js';
import { TEXT_SETTINGS } from '../wire/session-settings.js';
import { WireClone, type Backend } from '../wire/wire-clone.js';
import { refuseOnSource } from './read-only-guard.js';

const SIGNAL_TIMEOUT_MS = 5000;

export type Source = Clone & { close(): Promise<void> };

function sourceBackend(server: ServerUrl, timeoutMs: number): Backend {
  const name = `querydoc source ${randomBytes(6).toString('hex')}`;
  const settings = {
    ...TEXT_SETTINGS,
    default_transaction_read_only: 'on',
    // The server's own limits hold even when this process is killed.
    statement_timeout: String(Math.ceil(timeoutMs)),
    idle_in_transaction_session_timeout: String(Math.ceil(Math.max(timeoutMs, DEFAULT_TIMEOUT_MS) * 10)),
  };
  const signal = async (how: 'cancel' | 'terminate'): Promise<void> => {
    const other = new WireClone(
      { connect: () => logIn(server, {}), kill: async (reason) => reason },
      SIGNAL_TIMEOUT_MS,
    );
    const sql = `SELECT pg_catalog.pg_${how}_backend(pid) FROM pg_catalog.pg_stat_activity WHERE application_name = $1`;
    await other.query(sql, [name]).finally(() => other.end());
  };
  return {
    connect: () => logIn(server, settings, name),
    cancel: () => signal('cancel'),
    async kill(reason) {
      await signal('terminate').catch(() => {});
      return reason instanceof SqlError ? reason : new Error('Lost the connection to the source database.');
    },
    refuse: refuseOnSource,
  };
}

/** A read-only session on a database that is not ours. It creates nothing there. */
export async function openSource(url: string, { timeoutMs = DEFAULT_TIMEOUT_MS } = {}): Promise<Source> {
  const session = new WireClone(sourceBackend(parseServerUrl(url, '--source-url'), timeoutMs), timeoutMs);
  await session.open();
  return Object.assign(session, { createExtension: async () => false, close: async () => session.end() });
}

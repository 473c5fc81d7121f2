import { DEFAULT_TIMEOUT_MS } from '../engine-limits.js';
import { SqlError, type Clone } from '../engine.js';
import { logIn, parseServerUrl } from '../postgres/server-url.js';
import { TEXT_SETTINGS } from '../wire/session-settings.js';
import { WireClone } from '../wire/wire-clone.js';

export type Source = Clone & { close(): Promise<void> };

/** A read-only session on a database that is not ours. */
export async function openSource(url: string, { timeoutMs = DEFAULT_TIMEOUT_MS } = {}): Promise<Source> {
  const server = parseServerUrl(url, '--source-url');
  const settings = {
    ...TEXT_SETTINGS,
    default_transaction_read_only: 'on',
    statement_timeout: String(Math.ceil(timeoutMs)),
  };
  const session = new WireClone({ connect: () => logIn(server, settings), kill: async (reason) => reason }, timeoutMs);
  await session.open();
  return Object.assign(session, {
    copyIn: () => Promise.reject(new SqlError('the source database is read-only', '25006')),
    createExtension: async () => false,
    close: async () => session.end(),
  });
}

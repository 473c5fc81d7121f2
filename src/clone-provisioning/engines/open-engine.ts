import { UserError } from '../../schemas/user-error.js';
import type { Engine, EngineOptions } from '../engine.js';

/** Opens the engine that `options` asks for. Each one's driver is loaded only here, and only when it is used. */
export async function openEngine(options: EngineOptions = {}): Promise<Engine> {
  const name = options.engine ?? (options.cloneUrl ? 'postgres' : 'pglite');
  if (name === 'duckdb') return (await import('./duckdb/duckdb-engine.js')).openDuckDb(options);
  if (name === 'pglite') return (await import('./pglite/pglite-engine.js')).openPglite(options);
  if (!options.cloneUrl) {
    throw new UserError(
      'The postgres engine needs a server to make clones on.',
      'Pass --clone-url or set QUERYDOC_CLONE_URL, or use --engine pglite.',
    );
  }
  return (await import('./postgres/postgres-engine.js')).openPostgres(options.cloneUrl, options);
}

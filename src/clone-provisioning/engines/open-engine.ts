import type { EngineName } from '../../schemas/config.js';
import { ENGINE_NAMES } from '../../schemas/engine-names.js';
import type { DialectName } from '../../sql/dialect.js';
import type { Engine, EngineOptions } from '../engine.js';

/** The registry of engines. Each one's driver is loaded only when it is opened. */
const ENGINES: Record<EngineName, [DialectName, (options: EngineOptions) => Promise<Engine>]> = {
  pglite: ['postgres', async (options) => (await import('./postgres/pglite/pglite-engine.js')).openPglite(options)],
  postgres: [
    'postgres',
    async (options) => (await import('./postgres/server/postgres-engine.js')).openPostgres(options),
  ],
  duckdb: ['duckdb', async (options) => (await import('./duckdb/duckdb-engine.js')).openDuckDb(options)],
};

export function dialectOfEngine(name: EngineName): DialectName {
  return ENGINES[name][0];
}

/** The first engine that speaks a dialect. */
export function engineOfDialect(dialect: DialectName): EngineName | undefined {
  return ENGINE_NAMES.find((name) => dialectOfEngine(name) === dialect);
}

export function isExecutable(dialect: DialectName): boolean {
  return engineOfDialect(dialect) !== undefined;
}

export function usesCloneServer({ engine = 'postgres', cloneUrl }: EngineOptions): boolean {
  return Boolean(cloneUrl) && engine === 'postgres';
}

export function openEngine(options: EngineOptions = {}): Promise<Engine> {
  return ENGINES[options.engine ?? (options.cloneUrl ? 'postgres' : 'pglite')][1](options);
}

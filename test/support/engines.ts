import type { Engine, EngineOptions } from '../../src/clone-provisioning/engine.js';
import { openEngine } from '../../src/clone-provisioning/engines/open-engine.js';

/** The server that Jest's global set-up started, or the one named in the environment. */
export function testPostgresUrl(): string {
  const url = process.env.QUERYDOC_TEST_POSTGRES_URL;
  if (!url) throw new Error('QUERYDOC_TEST_POSTGRES_URL is not set. Run the tests with `npm test`.');
  return url;
}

export function openTestEngine(engine: Engine['name'], options: EngineOptions = {}): Promise<Engine> {
  return openEngine({ engine, cloneUrl: engine === 'postgres' ? testPostgresUrl() : undefined, ...options });
}

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { tsImport } from 'tsx/esm/api';

// Jest doesn't map `.js` imports to `.ts` files here, so this file is plain JavaScript and tsx loads the rest.
export default async function globalSetup() {
  const { env } = process;
  for (const name of Object.keys(env)) if (/^(OPENAI_|QUERYDOC_(?!TEST_))/.test(name)) delete env[name];

  const home = (env.QUERYDOC_HOME = mkdtempSync(join(tmpdir(), 'querydoc-home-')));
  const cleanUps = (globalThis.querydocCleanUps = [() => rmSync(home, { recursive: true, force: true })]);

  const starters = { QUERYDOC_TEST_POSTGRES_URL: 'startPostgres', QUERYDOC_TEST_REDIS_URL: 'startRedis' };
  for (const [variable, starter] of Object.entries(starters)) {
    if (env[variable]) continue;
    const service = await (await tsImport('./services.ts', import.meta.url))[starter]();
    env[variable] = service.url;
    cleanUps.push(service.stop);
  }
}

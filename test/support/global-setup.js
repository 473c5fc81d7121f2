import { mkdtempSync, rmSync } from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join } from 'node:path';
import { tsImport } from 'tsx/esm/api';

/** Settings of the developer or the CI runner that the program, git or the PostgreSQL client would obey. */
const INHERITED =
  /^(OPENAI_|QUERYDOC_(?!TEST_)|GITHUB_|RUNNER_|INPUT_|GHE_|PG[A-Z]|GIT_(?!SSL_|EXEC_PATH)|(HOST|PORT|APP_ID|PRIVATE_KEY(_PATH)?|WEBHOOK_SECRET|REDIS_URL|LOG_LEVEL)$)/;

// Jest doesn't map `.js` imports to `.ts` files here, so this file is plain JavaScript and tsx loads the rest.
export default async function globalSetup() {
  const { env } = process;
  for (const name of Object.keys(env)) if (INHERITED.test(name)) delete env[name];
  env.GIT_CONFIG_GLOBAL = devNull;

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

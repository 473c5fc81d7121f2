// What recording costs: a test suite's time against the same suite straight on the server, and querydoc's memory.
// Without arguments the suite is nothing but calls. Otherwise it is one of cases/applications.yml.
// usage: npx tsx bench/recording.ts [NAME CHECKOUT] [--rounds N]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { parse } from 'yaml';
import { openServer } from '../src/clone-provisioning/engines/postgres/server/open-server.js';
import { openLocalGit } from '../src/extract/git/local-git.js';
import { withCheckout, type Commands } from '../src/record/commands/checkout.js';
import { withRevision } from '../src/record/revision.js';
import { gitChange } from '../test/support/git-change.js';
import { startPostgres } from '../test/support/services.js';
import { CLI } from './support/run-cli.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '2' } },
});
const [name, folder] = positionals;
const home = (process.env.QUERYDOC_HOME = mkdtempSync(join(tmpdir(), 'querydoc-bench-')));

/** Half of its calls bind their values and half write them in, with no two the same. */
const CALLS = `const client = new (require('pg').Client)();
(async () => {
  await client.connect();
  await client.query('CREATE TABLE items AS SELECT n AS id, md5(n::text) AS name FROM generate_series(1, 20) n');
  for (let n = 0; n < process.argv[2] / 2; n++) {
    await client.query('SELECT id, name FROM items WHERE id < $1 AND name <> $2', [n % 9, 'a' + n]);
    await client.query("SELECT name FROM items WHERE id = " + (n % 9) + " AND name <> 'b" + n + "'");
  }
  await client.end();
})();`;
const setup = `ln -s ${resolve('node_modules')} .`;
const cwd = (process.env.CHECKOUT = folder ? resolve(folder) : gitChange({ 'calls.js': CALLS }, { 'notes.txt': '' }));
const commands: Commands = name
  ? parse(readFileSync(new URL('cases/applications.yml', import.meta.url), 'utf8'))[name]
  : { setup, run: 'node calls.js 10000' };

async function seconds(work: () => Promise<boolean>) {
  const started = performance.now();
  if (!(await work())) throw new Error('The suite failed.');
  return (performance.now() - started) / 1000;
}

async function overhead(cloneUrl: string) {
  const [server, source] = [await openServer({ cloneUrl }), await openLocalGit({ cwd, base: 'HEAD' })];
  const best = { direct: Infinity, recorded: Infinity };
  for (let round = 0; round < Number(values.rounds); round++) {
    const url = Object.assign(new URL(cloneUrl), { pathname: `direct_${round}` });
    await server.admin.query(`CREATE DATABASE direct_${round}`);
    const { hostname: PGHOST, port: PGPORT, username: PGUSER, password: PGPASSWORD } = url;
    const env = {
      DATABASE_URL: url.href,
      PGHOST,
      PGPORT,
      PGUSER,
      PGPASSWORD,
      PGDATABASE: `direct_${round}`,
      PGSSLMODE: 'disable',
    };
    const direct = await withCheckout(source.base, {}, async (checkout) => {
      await checkout.run(commands.setup ?? 'true');
      return seconds(async () => !(await checkout.run(commands.run!, env)).failure);
    });
    const recorded = await withRevision(server, source.base, 'base', { commands }, async (revision) => {
      await revision.record('setup');
      return seconds(async () => !(await revision.record('run')).failed);
    });
    Object.assign(best, { direct: Math.min(best.direct, direct), recorded: Math.min(best.recorded, recorded) });
  }
  await Promise.all([server.close(), source.close?.()]);
  console.log(
    `${best.recorded.toFixed(2)} s against ${best.direct.toFixed(2)} s: ${(best.recorded / best.direct).toFixed(2)}×`,
  );
}

/** The base sends few calls, so that the peak is that of one recording. */
async function memory(cloneUrl: string) {
  const report =
    "data:text/javascript,process.on('exit',()=>console.log(`Peak: ${process.resourceUsage().maxRSS>>10} MB`))";
  const run = '[ -f notes.txt ] && node calls.js 100000 || node calls.js 2';
  const flags = ['--base=main', `--clone-url=${cloneUrl}`, `--setup=${setup}`, `--run=${run}`];
  await once(spawn(process.execPath, ['--import', report, CLI, 'review', ...flags], { cwd, stdio: 'inherit' }), 'exit');
}

const { url, stop } = await startPostgres();
try {
  await overhead(url);
  if (!name) await memory(url);
} finally {
  await stop();
  rmSync(home, { recursive: true, force: true });
}

// A whole review of one edited query, from the command line, on SQLite and on PGlite in turn. Run `npm run build` first.
// usage: npx tsx bench/sqlite-speed.ts [ROUNDS]
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const SCHEMA = `CREATE TABLE clubs (id integer PRIMARY KEY, town text NOT NULL);
CREATE TABLE rowers (id integer PRIMARY KEY, club integer NOT NULL REFERENCES clubs, kilos integer);
CREATE INDEX rowers_club ON rowers (club);`;

const cwd = mkdtempSync(join(tmpdir(), 'querydoc-bench-'));
const git = (...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd });
git('init', '--quiet');
writeFileSync(join(cwd, 'schema.sql'), SCHEMA);
for (const filter of ['kilos > 70', 'NOT kilos <= 70']) {
  writeFileSync(
    join(cwd, 'query.sql'),
    `SELECT town, kilos FROM clubs JOIN rowers ON club = clubs.id WHERE clubs.id = $1 AND ${filter}`,
  );
  git('add', '.');
  git('commit', '--quiet', '--message', 'Edit the query');
}

function seconds(engine: string, home: string): number {
  const [started, env] = [performance.now(), { ...process.env, QUERYDOC_HOME: join(cwd, '.git', home) }];
  const args = [MAIN, 'review', '--base', 'HEAD^', '--head', 'HEAD', '--engine', engine, '--format', 'json'];
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd, env, encoding: 'utf8' });
  const report = JSON.parse(stdout || '{}');
  if (report.engine?.name !== engine || report.findings[0].rows.verdict !== 'same') throw new Error(stderr || stdout);
  return (performance.now() - started) / 1000;
}

for (let round = 0; round < Number(process.argv[2] ?? 3); round++)
  for (const cache of ['empty', 'filled']) {
    const [sqlite, pglite] = ['sqlite', 'pglite'].map((engine) => seconds(engine, `home-${round}`)) as [number, number];
    console.log(
      `${cache} cache: ${sqlite.toFixed(1)} s against ${pglite.toFixed(1)} s, ${(sqlite / pglite).toFixed(2)} of the time`,
    );
  }
rmSync(cwd, { recursive: true });

// Each engine against the bare thing that it wraps. Run `npm run build` first: `npx tsx bench/engines.ts`.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import pg from 'pg';
import type { Clone, Engine } from '../src/clone-provisioning/engine.js';
import { startPostgres } from '../test/support/services.js';

const BUILT =
  process.env.BUILT_ENGINE ?? new URL('../dist/clone-provisioning/engines/open-engine.js', import.meta.url).href;
const { openEngine } = await import(BUILT);

const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, note text)';
const FILLED = `${TABLE}; INSERT INTO t SELECT i, md5(i::text) FROM generate_series(1, 220000) i`;
const TRIAL = [
  'BEGIN',
  `INSERT INTO t VALUES (1, 'a'), (2, NULL)`,
  'SELECT * FROM t',
  'SELECT count(note) FROM t',
  'ROLLBACK',
];

const home = (process.env.QUERYDOC_HOME = mkdtempSync(join(tmpdir(), 'querydoc-bench-')));
const median = (values: number[]) => values.sort((a, b) => a - b)[values.length >> 1]!;
const build = (engine: Engine, sql: string) => engine.template(sql, null, (clone) => clone.batch([{ sql }]));

async function time(work: () => unknown) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Alternates the two, each of which gives its own milliseconds. */
async function compare(title: string, rounds: number, ours: () => Promise<number>, bare: () => Promise<number>) {
  const [mine, theirs]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    mine.push(await ours());
    theirs.push(await bare());
  }
  const [a, b] = [median(mine), median(theirs)];
  console.log(`${title}: ${a.toFixed(0)} ms against ${b.toFixed(0)} ms, ${(a / b).toFixed(2)}×`);
}

async function serverClones() {
  const server = await startPostgres();
  const client = new pg.Client(server.url);
  await client.connect();
  const engine: Engine = await openEngine({ cloneUrl: server.url });
  const template = await build(engine, FILLED);
  const [{ datname }] = (await client.query('SELECT datname FROM pg_database ORDER BY oid DESC LIMIT 1')).rows;
  const ours = async () => {
    const started = performance.now();
    const ms = await engine.withClone(template, async () => performance.now() - started);
    // The drop runs behind the caller, and must not slow the baseline.
    while ((await client.query(`SELECT FROM pg_roles WHERE rolname LIKE 'querydoc_clone%'`)).rowCount);
    return ms;
  };
  const bare = async () => {
    const ms = await time(() => client.query(`CREATE DATABASE bare TEMPLATE ${datname}`));
    await client.query('DROP DATABASE bare');
    return ms;
  };
  await compare('A logged-in clone of 220,000 rows / CREATE DATABASE … TEMPLATE', 21, ours, bare);
  await Promise.all([engine.close(), client.end()]);
  await server.stop();
}

async function pgliteStarts() {
  const run = (code: string) => () => time(() => execFileSync(process.execPath, ['--input-type=module', '-e', code]));
  const ours = run(`
    const engine = await (await import('${BUILT}')).openEngine({});
    await engine.withClone(null, (clone) => clone.query('SELECT 1'));
    await engine.close();`);
  const bare = (folder = '') =>
    run(`
      const { PGlite } = await import('${import.meta.resolve('@electric-sql/pglite')}');
      await (await PGlite.create(${folder ? JSON.stringify(folder) : '{}'})).query('SELECT 1');
      process.exit(0);`);
  await compare('First start, empty cache / a bare PGlite', 1, ours, bare());
  await compare('Start and SELECT 1, warm cache / a bare PGlite', 3, ours, bare());
  await bare(join(home, 'data'))();
  await compare('The same / a bare PGlite on an existing data folder', 3, ours, bare(join(home, 'data')));
}

async function pgliteClones() {
  const engine: Engine = await openEngine({});
  const template = await build(engine, TABLE);
  const database = await PGlite.create();
  await database.exec(TABLE);
  const nextClone = () => time(() => engine.withClone(template, (clone) => clone.query('TABLE t')));
  const bareClone = () => time(async () => (await database.clone()).close());
  await compare("A further clone / PGlite's own clone()", 5, nextClone, bareClone);

  const tenTrials = Array.from({ length: 10 }, () => TRIAL.map((sql) => ({ sql }))).flat();
  const batched = async (clone: Clone) => {
    for (let n = 0; n < 100; n++) await clone.batch(tenTrials);
  };
  const bareLoop = async () => {
    for (let n = 0; n < 1000; n++) for (const sql of TRIAL) await database.exec(sql);
  };
  const ours = () => engine.withClone(template, (clone) => time(() => batched(clone)));
  await compare('1,000 trials, ten to a batch / a bare loop', 3, ours, () => time(bareLoop));
  await Promise.all([engine.close(), database.close()]);
}

try {
  await serverClones();
  await pgliteStarts();
  await pgliteClones();
} finally {
  rmSync(home, { recursive: true, force: true });
}

/**
 * Loading a million rows, against psql on the same server, and generating rows.
 *
 *   QUERYDOC_CLONE_URL=postgres://… npx tsx bench/data.ts DATA_FOLDER [ROWS]
 *
 * The URL is of a disposable server. Without it only generation on PGlite is measured.
 */
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { dataFromDisk } from '../src/clone-provisioning/data-source.js';
import { generateRows } from '../src/clone-provisioning/data/generate/generate-rows.js';
import { loadData } from '../src/clone-provisioning/data/load-data.js';
import { openEngine } from '../src/clone-provisioning/engines/open-engine.js';
import { openTestbedFromSql } from '../src/clone-provisioning/testbeds/open-testbed.js';

const [folder, rowsText = '1000000'] = process.argv.slice(2);
if (!folder) throw new Error('Usage: npx tsx bench/data.ts DATA_FOLDER [ROWS]');
const cloneUrl = process.env.QUERYDOC_CLONE_URL;
const SCHEMA =
  'CREATE TABLE readings (id int PRIMARY KEY, meter int, taken timestamp, amount numeric(10, 2), note text)';

async function seconds(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

function writeRows(path: string, separator: string, head: string, tail = ''): string {
  appendFileSync(path, head);
  for (let first = 0; first < Number(rowsText); first += 10_000) {
    const row = (i: number) =>
      `${[i, i % 977, '2024-03-01 10:00:00', `${i % 500}.25`, `reading ${i}`].join(separator)}\n`;
    appendFileSync(path, Array.from({ length: 10_000 }, (_, i) => row(first + i)).join(''));
  }
  appendFileSync(path, tail);
  return path;
}

/** psql does what a load does: the rows, then VACUUM ANALYZE. */
async function psqlSeconds(url: string, args: string[]): Promise<number> {
  const name = `querydoc_bench_${process.pid}`;
  const psql = (target: string, ...rest: string[]) =>
    execFileSync('psql', [target, '-Xq', '-v', 'ON_ERROR_STOP=1', ...rest]);
  const own = Object.assign(new URL(url), { pathname: `/${name}` }).href;
  psql(url, '-c', `CREATE DATABASE ${name}`);
  try {
    psql(own, '-c', SCHEMA);
    return await seconds(() => psql(own, ...args, '-c', 'VACUUM ANALYZE readings'));
  } finally {
    psql(url, '-c', `DROP DATABASE ${name}`);
  }
}

async function measureLoading(url: string): Promise<void> {
  const scratch = mkdtempSync(join(tmpdir(), 'querydoc-bench-'));
  const engine = await openEngine({ cloneUrl: url });
  try {
    const dump = writeRows(join(scratch, 'dump.sql'), '\t', 'COPY readings FROM stdin;\n', '\\.\n');
    const csv = writeRows(join(scratch, 'readings.csv'), ',', 'id,meter,taken,amount,note\n');
    const testbed = await openTestbedFromSql(engine, SCHEMA);
    for (const [title, path, ...args] of [
      ['COPY script', dump, '-f', dump],
      ['CSV', csv, '-c', `\\copy readings FROM '${csv}' CSV HEADER`],
    ] as const) {
      const data = await dataFromDisk(path);
      const ours = await testbed.withFresh(null, (clone) => seconds(() => loadData(clone, testbed.catalog, data)));
      const theirs = await psqlSeconds(url, [...args]);
      const peak = Math.round(process.resourceUsage().maxRSS / 1024);
      console.log(
        `${title}, ${rowsText} rows: ${ours.toFixed(1)} s, ${(ours / theirs).toFixed(2)}× psql, peak ${peak} MB`,
      );
    }
  } finally {
    await engine.close();
    rmSync(scratch, { recursive: true });
  }
}

async function measureGeneration(tpch: string): Promise<void> {
  const engine = await openEngine({ engine: 'pglite' });
  try {
    const testbed = await openTestbedFromSql(engine, readFileSync(join(tpch, 'schema.sql'), 'utf8'));
    const query = readFileSync(join(tpch, 'queries', 'q17.sql'), 'utf8');
    for (const size of ['small', 'large'] as const)
      await testbed.withFresh(null, async (clone) => {
        const request = { size, tables: ['lineitem', 'part'], aimAt: [query] };
        const took = await seconds(() => generateRows(clone, testbed.catalog, request, 1));
        const { rows, ms } = await clone.query(query);
        console.log(
          `PGlite, ${size} rows: ${took.toFixed(1)} s. Query 17 gives ${rows[0]?.[0]} in ${Math.round(ms)} ms`,
        );
      });
  } finally {
    await engine.close();
  }
}

if (cloneUrl) await measureLoading(cloneUrl);
await measureGeneration(join(folder, 'tpch'));

/**
 * How often the timing is wrong while another core is busy.
 *
 *   [QUERYDOC_CLONE_URL=postgres://…] npx tsx bench/timing.ts [DATA_FOLDER] [--runs 100]
 *
 * It makes its own rows. The faster query reads exactly half as many of them as the slower one.
 */
import { spawn } from 'node:child_process';
import { parseArgs } from 'node:util';
import { openEngine } from '../src/clone-provisioning/engines/open-engine.js';
import { median } from '../src/verify/timing/timing-verdict.js';
import { timePair } from '../src/verify/timing/timing.js';

const runs = Number(
  parseArgs({ allowPositionals: true, options: { runs: { type: 'string', default: '100' } } }).values.runs,
);
const sumOf = (table: string) => `SELECT sum(n * 1.5) FROM ${table}`;

const engine = await openEngine({ cloneUrl: process.env.QUERYDOC_CLONE_URL });
// It ends by itself should this process be killed.
const spin = 'const parent = process.ppid; for (;;) { for (let i = 0; i < 1e8; i++); process.kill(parent, 0); }';
const busy = spawn(process.execPath, ['-e', spin], { stdio: 'ignore' });
try {
  console.log(`${engine.name}, ${(await engine.version()).label}`);
  await engine.withClone(null, async (clone) => {
    for (const [table, rows] of Object.entries({ whole: 40_000, half: 20_000 })) {
      await clone.query(`CREATE TABLE ${table} AS SELECT n FROM generate_series(1, ${rows}) n`);
      await clone.query(`ANALYZE ${table}`);
    }
    const timeAgainst = async (table: string) => {
      const timings = [];
      for (let run = 0; run < runs; run++)
        timings.push(await timePair({ clone, sql: sumOf('whole') }, { clone, sql: sumOf(table) }));
      const [ratio, pairs] = [median(timings.map((one) => one.speedup)), median(timings.map((one) => one.pairs))];
      return {
        verdicts: timings.map(({ verdict }) => verdict),
        medians: `median ratio ${ratio.toFixed(2)}, in ${pairs} pairs`,
      };
    };
    const same = await timeAgainst('whole');
    console.log(
      `Against itself: faster or slower ${same.verdicts.filter((one) => one !== 'no_change').length} of ${runs} times (${same.medians}).`,
    );
    const twice = await timeAgainst('half');
    console.log(
      `Twice as fast: faster ${twice.verdicts.filter((one) => one === 'faster').length} of ${runs} times (${twice.medians}).`,
    );
  });
} finally {
  busy.kill();
  await engine.close();
}

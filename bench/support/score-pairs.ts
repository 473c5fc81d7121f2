import { parseArgs } from 'node:util';
import { openEngine } from '../../src/clone-provisioning/engines/open-engine.js';
import { openTestbedFromSql } from '../../src/clone-provisioning/testbeds/open-testbed.js';
import type { Rows } from '../../src/schemas/rows.js';
import { compareStatements } from '../../src/verify/compare.js';
import { inSyntax } from '../../src/sql/syntax.js';
import { sqliteConfirmer } from './confirm-in-sqlite.js';
import { startConfirmer, type PairCase } from './confirm-witness.js';

export interface Score {
  pair: PairCase;
  rows: Rows;
  ms: number;
  fault: string | null;
}

export const { values: flags, positionals: paths } = parseArgs({
  allowPositionals: true,
  options: {
    'clone-url': { type: 'string' },
    sqlite: { type: 'boolean' },
    only: { type: 'string' },
    seed: { type: 'string' },
    trials: { type: 'string' },
    verbose: { type: 'boolean' },
  },
});

export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
export const share = (part: number, whole: number): string =>
  `${part} of ${whole}${whole ? ` (${((100 * part) / whole).toFixed(1)}%)` : ''}`;

function report({ pair, rows, ms, fault }: Score): void {
  const expected = pair.label === 'equivalent' ? 'same' : 'different';
  if (!flags.verbose && !fault && rows.verdict === expected) return;
  const verdict = [rows.verdict, rows.kind ?? rows.reason ?? ''].join(' ').trim();
  console.log(
    `${pair.id} [${pair.label ?? ''}]: ${verdict}, ${rows.trials} trials, ${Math.round(ms)} ms. ${rows.detail}`,
  );
  if (fault) console.log(`  BAD WITNESS: ${fault}`);
  if (rows.witness && (fault || pair.label === 'equivalent' || flags.verbose))
    console.log(rows.witness.sql.slice(0, 1500), rows.witness.params);
}

/** Compares each pair, confirms each witness on a separate server, and prints the pairs that went wrong. */
export async function scorePairs(pairs: PairCase[]): Promise<Score[]> {
  const wanted = pairs.filter(({ id, label }) => new RegExp(flags.only ?? '').test(`${id} ${label}`));
  const [engine, confirmer] = await Promise.all(
    flags.sqlite
      ? [openEngine({ engine: 'sqlite' }), sqliteConfirmer()]
      : [openEngine({ cloneUrl: flags['clone-url'] }), startConfirmer()],
  );
  console.log(
    `Searching on ${(await engine.version()).label}, confirming on ${flags.sqlite ? '' : 'PostgreSQL '}${confirmer.version}.`,
  );
  const scores: Score[] = [];
  try {
    for (const schema of new Set(wanted.map((pair) => pair.schema))) {
      const testbed = await openTestbedFromSql(engine, schema, { seed: flags.seed ? Number(flags.seed) : undefined });
      await testbed.withSchema((clone) => clone.query('SELECT 1'));
      for (const pair of wanted.filter((one) => one.schema === schema)) {
        const start = performance.now();
        const sides = { before: { sql: pair.baseline_sql }, after: { sql: pair.draft_sql } };
        const rows = await inSyntax(engine.dialect.syntax, () =>
          compareStatements(testbed, sides, { trials: flags.trials ? Number(flags.trials) : undefined }),
        );
        const ms = performance.now() - start;
        const score = {
          pair,
          rows,
          ms,
          fault: rows.verdict === 'different' ? await confirmer.fault(pair, rows) : null,
        };
        report(score);
        scores.push(score);
      }
      await testbed.close();
    }
  } finally {
    await Promise.all([engine.close(), confirmer.stop()]);
  }
  return scores;
}

export function printFigures(scores: Score[]): void {
  const labelled = (label: string): Score[] => scores.filter(({ pair }) => (pair.label ?? 'different') === label);
  const found = scores.filter(({ rows }) => rows.verdict === 'different');
  const refuted = labelled('different').filter((score) => found.includes(score) && !score.fault);
  const equivalent = labelled('equivalent');
  const passed = equivalent.filter(({ rows }) => rows.verdict === 'same');
  console.table({
    'Differing pairs refuted': share(refuted.length, labelled('different').length),
    'Witnesses that fail to load, or show no difference': share(
      found.filter(({ fault }) => fault).length,
      found.length,
    ),
    'Equivalent pairs that pass': share(passed.length, equivalent.length),
    'Equivalent labels overruled by a confirmed witness': equivalent.filter((one) => found.includes(one) && !one.fault)
      .length,
    'Median witness, rows': median(refuted.map(({ rows }) => rows.witness?.row_count ?? 0)),
    'Median trials to refute': median(refuted.map(({ rows }) => rows.trials)),
    'Median time to refute, ms': Math.round(median(refuted.map(({ ms }) => ms))),
    'Median time to pass, ms': Math.round(median(passed.map(({ ms }) => ms))),
  });
}

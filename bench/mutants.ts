/**
 * Mutates each TPC-H query in one place and counts the mutants that the search tells from the original. Some
 * survivors are truly equivalent, so each is listed for reading.
 *
 *   npx tsx bench/mutants.ts DATA_FOLDER [--clone-url URL] [--only REGEX] [--seed N] [--trials N]
 */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tokenize } from '../src/sql/parse.js';
import type { PairCase } from './support/confirm-witness.js';
import { paths, printFigures, scorePairs } from './support/score-pairs.js';

const SWAPS: Record<string, string[]> = {
  '<': ['<='],
  '<=': ['<'],
  '>': ['>='],
  '>=': ['>'],
  '<>': ['<'],
  '=': ['>='],
  '-': ['+'],
  and: ['or'],
  left: ['right', 'full'],
  distinct: [''],
  not: [''],
  desc: ['asc'],
  sum: ['max'],
  avg: ['min'],
  min: ['max'],
  max: ['min'],
  like: ['ilike'],
};

function mutantsOf(name: string, sql: string, schema: string): PairCase[] {
  const tokens = tokenize(sql).filter(({ kind }) => kind !== 'comment');
  return tokens.flatMap(({ kind, text, start, end }, i) => {
    const word = text.toLowerCase();
    const isRangeEnd =
      word === 'and' &&
      tokens
        .slice(0, i)
        .findLast((one) => /^(and|between)$/i.test(one.text))
        ?.text.toLowerCase() === 'between';
    const swaps =
      kind === 'number'
        ? [String(Number(text) + (text.includes('.') ? 0.01 : 1))]
        : isRangeEnd
          ? []
          : (SWAPS[word] ?? []);
    const around = sql.slice(Math.max(0, start - 24), end + 24).replace(/\s+/g, ' ');
    return swaps.map((swap) => ({
      id: `${name}:${i} ${text} -> ${swap || 'nothing'} in "${around}"`,
      schema,
      baseline_sql: sql,
      draft_sql: sql.slice(0, start) + swap + sql.slice(end),
    }));
  });
}

if (!paths[0]) throw new Error('Give the data folder.');
const folder = join(paths[0], 'tpch');
const schema = readFileSync(join(folder, 'schema.sql'), 'utf8');
const mutants = readdirSync(join(folder, 'queries')).flatMap((file) =>
  mutantsOf(file.replace('.sql', ''), readFileSync(join(folder, 'queries', file), 'utf8'), schema),
);
const scores = await scorePairs(mutants);
// A mutant that doesn't run is no test of the search.
printFigures(scores.filter(({ rows }) => !rows.error_after || rows.verdict === 'different'));

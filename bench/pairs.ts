/**
 * Scores the search on files of labelled pairs, and confirms every witness on a separate PostgreSQL server.
 *
 *   npx tsx bench/pairs.ts DATA_FOLDER|FILE.jsonl... [--clone-url URL | --sqlite] [--only REGEX] [--seed N] [--trials N] [--verbose]
 */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readPairFixtures } from '../test/verify/pair-fixtures.js';
import type { PairCase } from './support/confirm-witness.js';
import { paths, printFigures, scorePairs } from './support/score-pairs.js';

function readPairs(file: string): PairCase[] {
  if (file.endsWith('.sql')) return readPairFixtures(file);
  const lines = readFileSync(file, 'utf8').split('\n');
  return lines.filter((line) => line.trim()).map((line) => JSON.parse(line));
}

const files = paths.flatMap((path) =>
  statSync(path).isDirectory()
    ? readdirSync(path).flatMap((name) => (name.endsWith('pairs.jsonl') ? [join(path, name)] : []))
    : [path],
);
if (files.length === 0) throw new Error('Give a data folder, or files of pairs.');
for (const file of files) {
  console.log(`\n${basename(file)}`);
  printFigures(await scorePairs(readPairs(file)));
}

// How long a review spends on locks and sessions, as a share of a whole review of one edited query. No engine is kept warm.
// usage: npx tsx bench/race-cost.ts [ROUNDS]
import { memorySource } from '../src/extract/memory-source.js';
import { review } from '../src/review/review.js';
import { readCases } from './support/read-cases.js';

const ROUNDS = Number(process.argv[2] ?? 3);
const IDS = ['typescript-for-update-dropped', 'skip-locked-in-cte', 'advisory-for-row-lock'];
const query = {
  id: 'one query',
  base: {
    'db/migrations/001.sql': 'CREATE TABLE leases (name text PRIMARY KEY, holder text);',
    'queries/held.sql': 'SELECT name FROM leases WHERE holder IS NOT NULL ORDER BY name;',
  },
  head: { 'queries/held.sql': 'SELECT name FROM leases WHERE NOT holder IS NULL ORDER BY name;' },
};

async function timed({ base, head }: any) {
  const marks: [string, number][] = [['', performance.now()]];
  const onProgress = (message: string) => void marks.push([message, performance.now()]);
  await review(memorySource(base, head, ''), { onProgress });
  onProgress('');
  const spans = marks.slice(1).map(([, time], i) => [marks[i]![0], time - marks[i]![1]] as const);
  const sum = (some: typeof spans) => some.reduce((all, [, ms]) => all + ms, 0);
  return { whole: sum(spans), locks: sum(spans.filter(([doing]) => doing.startsWith('Comparing locks'))) };
}

const cases = [query, ...readCases('bench/cases/races.yml').filter(({ id }) => IDS.includes(id))];
const times = cases.map((): { whole: number; locks: number }[] => []);
for (let round = 0; round < ROUNDS; round++) for (const [i, one] of cases.entries()) times[i]!.push(await timed(one));
const median = (values: number[]) => values.toSorted((a, b) => a - b)[ROUNDS >> 1]!;
const baseline = median(times[0]!.map(({ whole }) => whole));
console.log(`a review of one query: ${baseline.toFixed(0)} ms`);
for (const [i, { id }] of cases.entries()) {
  const ms = median(times[i]!.map(({ locks }) => locks));
  console.log(`${id}: ${ms.toFixed(0)} ms on locks and sessions, ${(ms / baseline).toFixed(2)}×`);
}

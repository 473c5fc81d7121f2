// Reviews the last commits of a Supabase checkout that change a policy or a function in supabase/migrations.
// It counts those statements, and lists every warning and error for a person to read.
// usage: npx tsx bench/access-history.ts CHECKOUT [COMMITS] [SKIP] [BUDGET_SECONDS]
import { execFileSync } from 'node:child_process';
import { openEngine } from '../src/clone-provisioning/engines/open-engine.js';
import { openLocalGit } from '../src/extract/git/local-git.js';
import { review } from '../src/review/review.js';
import { opensWith } from '../src/sql/phrases.js';
import { openingOf } from '../src/sql/words.js';

const FOLDER = 'supabase/migrations';
const KINDS = {
  policies: ['create|alter|drop policy'],
  routines: ['create function|procedure', 'create or replace function|procedure'],
};

const [cwd = '.', wanted = '15', skip = '0', budget = '30'] = process.argv.slice(2);
const log = [
  'log',
  '--no-merges',
  '--min-parents=1',
  '--format=%H',
  '-i',
  '-G(create|alter|replace) +(policy|function)',
  '--',
  FOLDER,
];
const commits = execFileSync('git', log, { cwd, encoding: 'utf8' }).trim().split('\n');
const engine = await openEngine({ engine: 'postgres', cloneUrl: process.env.QUERYDOC_CLONE_URL });
const totals = { policies: { changed: 0, ran: 0, compared: 0 }, routines: { changed: 0, ran: 0, compared: 0 } };

// Oldest first, so that each schema extends the one before.
for (const commit of commits.slice(Number(skip), Number(skip) + Number(wanted)).reverse()) {
  const source = await openLocalGit({ cwd, base: `${commit}^`, head: commit });
  Object.assign(source, { changed: source.changed.filter(({ path }) => path.startsWith(FOLDER)) });
  const say = (text: string): void =>
    console.log(`${commit.slice(0, 8)} ${text.replaceAll(`${FOLDER}/`, '').slice(0, 400)}`);
  const started = performance.now();
  const { findings, skipped, conclusion } = await review(source, {
    borrowEngine: async () => engine,
    budgetSeconds: Number(budget),
  });
  for (const { file, line, sql = '', executed, problems } of findings) {
    const unchecked = skipped.find((one) => one.file === file && one.line === line);
    for (const [kind, phrases] of Object.entries(KINDS)) {
      if (!opensWith(openingOf(sql), ...phrases)) continue;
      const total = totals[kind as keyof typeof KINDS];
      total.changed++;
      total.ran += Number(executed === true && unchecked?.reason !== 'schema_gap');
      total.compared += Number(executed === true && !unchecked);
      if (unchecked) say(`${unchecked.reason} ${file}:${line} ${unchecked.detail}`);
    }
    for (const { severity, code, message, access } of problems.filter((one) => one.severity !== 'note')) {
      say(`${severity} ${code} ${file}:${line} ${message}`);
      if (access && process.env.VERBOSE) console.log(`${access.setup_sql}\n${access.probe_sql}`.replace(/^/gm, '    '));
    }
  }
  say(`${conclusion} in ${((performance.now() - started) / 1000).toFixed(1)} s; so far ${JSON.stringify(totals)}`);
  await source.close?.();
}
await engine.close();

// Shows which of a checkout's last commits are listed as ORM code, with their changed lines, for a reader to label.
// It takes the commits that change 1 to MAX_LINES lines of application code. A line that is listed is marked with >.
// usage: npx tsx bench/orm-code.ts CHECKOUT [COMMITS] [MAX_LINES] [ARGUMENTS OF GIT LOG...]
import { execFileSync } from 'node:child_process';
import { parsePatch } from 'diff';
import { isApplicationFile } from '../src/extract/files/sql-paths.js';
import { openLocalGit } from '../src/extract/git/local-git.js';
import { ecosystemOf } from '../src/extract/orm/libraries/registry.js';
import { findOrmChanges } from '../src/extract/orm/orm-changes.js';

const [cwd = '.', wanted = '20', maxLines = '40', ...filters] = process.argv.slice(2);
const git = (...args: string[]): string => execFileSync('git', args, { cwd, encoding: 'utf8', maxBuffer: 2 ** 28 });
const totals = { commits: 0, listed: 0, items: 0, ms: 0 };

for (const commit of git(
  'log',
  '--format=%H',
  '--no-merges',
  '--min-parents=1',
  `-n${Number(wanted) * 8}`,
  ...filters,
).split('\n')) {
  if (!commit || totals.commits === Number(wanted)) break;
  const counts = git('diff', '--numstat', '--no-renames', `${commit}^`, commit)
    .split('\n')
    .map((row) => row.split('\t'))
    .filter(([, , file = '']) => isApplicationFile(file) && ecosystemOf(file));
  const size = counts.reduce((sum, [added, removed]) => sum + Number(added) + Number(removed), 0);
  if (!(size > 0 && size <= Number(maxLines))) continue;

  const source = await openLocalGit({ cwd, base: `${commit}^`, head: commit });
  const started = performance.now();
  const changes = await findOrmChanges(source, () => true);
  totals.ms += Math.round(performance.now() - started);
  await source.close?.();
  totals.commits++;
  totals.listed += Math.min(changes.length, 1);
  totals.items += changes.length;

  const items = changes.map(
    ({ orm, kind, before, after }) => `${orm} ${kind} ${before?.line ?? ''}:${after?.line ?? ''}`,
  );
  console.log(`## ${commit.slice(0, 8)} ${items.join(', ') || 'silent'}`);
  for (const [, , file = ''] of counts) {
    console.log(`# ${file}`);
    const isListed = (side: 'before' | 'after', line: number): boolean =>
      changes.some(({ [side]: place }) => place?.file === file && place.line <= line && line <= place.endLine);
    const hunks = parsePatch(git('diff', '-U0', `${commit}^`, commit, '--', file)).flatMap((patch) => patch.hunks);
    for (const { oldStart, newStart, lines } of hunks) {
      const at = { before: oldStart, after: newStart };
      for (const line of lines.filter((text) => /^[+-]/.test(text))) {
        const side = line.startsWith('+') ? 'after' : 'before';
        const mark = isListed(side, at[side]++) ? '>' : '';
        if (/\w/.test(line)) console.log(`${mark}${line[0]}${line.slice(1).trim().slice(0, 140)}`);
      }
    }
  }
}
console.log(JSON.stringify(totals));

// Reviews each commit of real-commits.jsonl with no config. CHECKOUTS holds a clone named OWNER+NAME for each repository.
// usage: npx tsx bench/real-commits.ts DATA_FOLDER CHECKOUTS
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { matchesKind, problemsOf } from './support/review-kinds.js';
import { runCli } from './support/run-cli.js';

const [data = '.', checkouts = '.'] = process.argv.slice(2);
const lines = readFileSync(join(data, 'real-commits.jsonl'), 'utf8').trim().split('\n');
let right = 0;
for (const { repo, commit, file, kind } of lines.map((line) => JSON.parse(line))) {
  const run = runCli(
    ['review', '--base', `${commit}^`, '--head', commit, '--format', 'json'],
    join(checkouts, repo.replace('/', '+')),
  );
  const report = run.status === 0 || run.status === 1 ? JSON.parse(run.stdout) : null;
  const isRight = report !== null && matchesKind(kind, report, file);
  right += Number(isRight);
  const said = report ? `${report.conclusion}: ${[...new Set(problemsOf(report))].join('; ')}` : run.stderr?.trim();
  console.log(
    `${isRight ? 'right' : 'WRONG'}  ${repo}@${commit.slice(0, 8)} (${kind}) ${said}  ${(run.ms / 1000).toFixed(1)} s`,
  );
}
console.log(`${right} of ${lines.length} right`);

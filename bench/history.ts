// Reviews the last commits of any checkout that touch SQL, and lists every error for a person to read.
// usage: npx tsx bench/history.ts CHECKOUT [COMMITS] [BUDGET_SECONDS] [PATH…]
import { execFileSync } from 'node:child_process';
import type { Engine } from '../src/clone-provisioning/engine.js';
import { openEngine } from '../src/clone-provisioning/engines/open-engine.js';
import { openLocalGit } from '../src/extract/git/local-git.js';
import { review } from '../src/review/review.js';
import { messageOf } from '../src/schemas/user-error.js';

const [cwd = '.', wanted = '30', budget = '60', ...paths] = process.argv.slice(2);
const commits = execFileSync(
  'git',
  ['rev-list', '--no-merges', '--min-parents=1', '-n', '5000', 'HEAD', '--', ...paths],
  {
    cwd,
    encoding: 'utf8',
  },
)
  .trim()
  .split('\n');
const engines = new Map<string | undefined, Promise<Engine>>();
const borrowEngine = (options: { engine?: Engine['name'] }): Promise<Engine> => {
  if (!engines.has(options.engine))
    engines.set(options.engine, openEngine({ ...options, cloneUrl: process.env.QUERYDOC_CLONE_URL }));
  return engines.get(options.engine)!;
};
const totals = {
  commits: 0,
  static: 0,
  executed: 0,
  dynamic: 0,
  compared: 0,
  errors: 0,
  warnings: 0,
  refused: 0,
  crashes: 0,
};

for (const commit of commits) {
  if (totals.commits === Number(wanted)) break;
  const source = await openLocalGit({ cwd, base: `${commit}^`, head: commit });
  const say = (text: string): void => console.log(`${commit.slice(0, 8)} ${text.slice(0, 300)}`);
  try {
    const { findings, skipped } = await review(source, { borrowEngine, budgetSeconds: Number(budget) });
    if (findings.length + skipped.length === 0) continue;
    // Statements built at run time, or written for another database, are counted apart.
    const apart = skipped.filter(({ reason }) => reason === 'dynamic_sql' || reason === 'other_dialect');
    totals.dynamic += apart.length;
    for (const finding of findings) {
      const { file, line, change, executed, migration } = finding;
      const hasRun = Boolean(executed || migration);
      const isCounted =
        (change === 'added' || change === 'modified') &&
        (hasRun || !apart.some((one) => one.file === file && one.line === line));
      totals.static += Number(isCounted);
      totals.executed += Number(isCounted && hasRun);
      totals.compared += Number(finding.rows !== null && finding.rows.verdict !== 'unverifiable');
      if (isCounted && !hasRun)
        say(`not run ${file}:${line} ${skipped.find((one) => one.file === file && one.line === line)?.detail ?? ''}`);
      for (const { severity, code, message } of finding.problems) {
        if (severity !== 'note') totals[`${severity}s`]++;
        if (severity === 'error' || process.env.VERBOSE) say(`${severity} ${code} ${file}:${line} ${message}`);
      }
    }
  } catch (error) {
    const kind = (error as Error).name === 'UserError' ? 'refused' : 'crashes';
    totals[kind]++;
    say(`${kind}: ${messageOf(error)}`);
  } finally {
    await source.close?.();
  }
  totals.commits++;
}
await Promise.all([...engines.values()].map(async (engine) => (await engine).close()));
console.log(JSON.stringify(totals), `executed: ${((100 * totals.executed) / totals.static).toFixed(1)}%`);

// Removes one lock or guard at a time from the queries of public job queues, and counts the reviews that object.
// CHECKOUTS holds a clone named OWNER+NAME for each. usage: npx tsx bench/job-queues.ts CHECKOUTS [OWNER+NAME…]
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { openEngine } from '../src/clone-provisioning/engines/open-engine.js';
import { memorySource } from '../src/extract/memory-source.js';
import { review } from '../src/review/review.js';
import { looseTokens } from '../src/sql/tokens.js';
import { problemsOf } from './support/review-kinds.js';

const QUEUES: Record<string, { commit: string; paths: string[]; schema?: string }> = {
  'riverqueue+river': { commit: 'fdf6cdf', paths: ['riverdriver/riverpgxv5/internal/dbsqlc'] },
  'procrastinate-org+procrastinate': {
    commit: 'f099a753',
    paths: ['procrastinate/sql/schema.sql', 'procrastinate/sql/queries.sql'],
    schema: 'procrastinate/sql/schema.sql',
  },
  'Pevensie+m25': { commit: 'd85dc01', paths: ['src/m25/internal/sql', 'priv/migrations'] },
};
const CAUGHT = /^(warning|error) (race|locking_changed|effect_differs)$/;
const REMOVALS: [string, RegExp][] = [
  ['lock', /\bfor\s+(no\s+key\s+)?update(\s+of\s+\w+)?(\s+skip\s+locked)?/gi],
  ['skip', /\bskip\s+locked/gi],
  ['guard', /\bon\s+conflict\s+(\([^)]*\)\s+)?do\s+nothing|\band\s+(\w+\.)?(state|status)\s*=\s*'\w+'/gi],
];

/** A guard counts in a statement that writes, and nothing counts in a comment. */
function counts(text: string, at: number): boolean {
  const isComment = text.slice(text.lastIndexOf('\n', at), at).includes('--');
  const end = text.indexOf(';', at);
  const statement = text.slice(text.lastIndexOf(';', at) + 1, end < 0 ? undefined : end).replace(/\$\w*\$/g, '');
  return !isComment && looseTokens(statement).some(({ text: word }) => ['insert', 'update', 'delete'].includes(word));
}

const [checkouts = '.', ...only] = process.argv.slice(2);
const engine = await openEngine({ engine: 'postgres' });
const tally = new Map<string, boolean[]>();
for (const [name, { commit, paths, schema }] of Object.entries(QUEUES).filter(
  ([name]) => !only.length || only.includes(name),
)) {
  const git = (...args: string[]): string =>
    execFileSync('git', ['-C', join(checkouts, name), ...args], { encoding: 'utf8' });
  const files = git('ls-tree', '-r', '--name-only', commit, ...paths)
    .trim()
    .split('\n');
  const base = Object.fromEntries(files.map((file) => [file, git('show', `${commit}:${file}`)]));
  for (const [file, text] of Object.entries(base).filter(([file]) => file.endsWith('.sql')))
    for (const [kind, pattern] of REMOVALS)
      for (const { 0: removed, index } of [...text.matchAll(pattern)].filter(({ index }) => counts(text, index))) {
        const head = { [file]: text.slice(0, index) + text.slice(index + removed.length) };
        const report = await review(memorySource(base, head, 'Simplify'), {
          borrowEngine: async () => engine,
          overrides: schema ? { schema } : {},
          budgetSeconds: 8,
        });
        const isCaught = problemsOf(report).some((one) => CAUGHT.test(one));
        tally.set(kind, [...(tally.get(kind) ?? []), isCaught]);
        const said = [...problemsOf(report), ...report.skipped.map(({ detail }) => detail)].join('; ');
        console.log(
          `${isCaught ? 'caught' : 'MISSED'}  ${kind} ${file.split('/').at(-1)}:${text.slice(0, index).split('\n').length}  ${said}`,
        );
      }
}
for (const [kind, all] of tally) console.log(`${kind}: ${all.filter(Boolean).length} of ${all.length}`);
await engine.close();

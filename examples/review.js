// Commits an example's base/ to a throwaway repository, lays its head/ over that, and reviews the difference.
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const EXAMPLES = {
  shop: ['--title=perf: simpler join'],
  orm: [
    '--title=refactor: simpler queries',
    '--setup=npm install',
    '--migrate=npx knex migrate:latest',
    '--run=npm test',
  ],
};

const given = process.argv.slice(2);
const name = Object.hasOwn(EXAMPLES, given[0]) ? given.shift() : 'shop';
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), 'querydoc-example-'));
const identity = ['-c', 'user.name=example', '-c', 'user.email=example@example.com', '-c', 'commit.gpgsign=false'];
const git = (...args) => execFileSync('git', [...identity, ...args], { cwd, stdio: 'ignore' });

try {
  cpSync(here(`${name}/base`), cwd, { recursive: true });
  git('init');
  git('add', '.');
  git('commit', '--no-verify', '-m', 'Start the shop');
  cpSync(here(`${name}/head`), cwd, { recursive: true });
  const review = ['review', '--base', 'HEAD', ...EXAMPLES[name], ...given];
  const { status } = spawnSync(process.execPath, [here('../dist/cli/main.js'), ...review], {
    cwd,
    stdio: 'inherit',
  });
  // The change is faulty on purpose, so the review's exit code 1 means that the example worked.
  process.exitCode = status === 1 ? 0 : 2;
} finally {
  rmSync(cwd, { recursive: true, force: true });
}

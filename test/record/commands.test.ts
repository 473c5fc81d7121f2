import { existsSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { expect, test } from '@jest/globals';
import { openLocalGit } from '../../src/extract/git/local-git.js';
import { memoryTree } from '../../src/extract/memory-source.js';
import { withCheckout } from '../../src/record/commands/checkout.js';
import { inheritedEnvironment } from '../../src/record/commands/environment.js';
import { runCommand } from '../../src/record/commands/run-command.js';
import { git, gitChange } from '../support/git-change.js';
import { until } from '../support/until.js';

const isAlive = (pid) => existsSync(`/proc/${pid}`) && !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z');

test('each revision gets a private copy with no ignored file, and the repository stays as it was', async () => {
  const root = gitChange(
    { '.gitignore': 'local.json', 'app/a.txt': 'old', 'app/gone.txt': '', '.gitattributes': 'app/* export-ignore' },
    { 'app/a.txt': 'new', 'app/gone.txt': null, 'app/b.txt': '', 'app/local.json': '{}', 'app/.env': 'A=1' },
  );
  const status = git(root, 'status', '--porcelain');
  const source = await openLocalGit({ cwd: root, base: 'main' });
  const look = (tree) =>
    withCheckout(tree, { folder: 'app' }, async (checkout) => ({
      ...(await checkout.run('ls -A . ..; cat a.txt; rm a.txt')),
      root: checkout.root,
    }));
  const [base, head] = [await look(source.base), await look(source.head)];
  await source.close?.();
  const top = '\n\n..:\n.gitattributes\n.gitignore\napp\n';
  expect([base.output, head.output]).toEqual([`.:\na.txt\ngone.txt${top}old`, `.:\na.txt\nb.txt${top}new`]);
  expect([existsSync(base.root), existsSync(head.root)]).toEqual([false, false]);
  expect(git(root, 'status', '--porcelain')).toBe(status);
});

test('a tree that is not a local repository has nothing to run', async () => {
  await expect(withCheckout(memoryTree({}), {}, async () => {})).rejects.toThrow('only on a local git repository');
});

test("a command inherits the caller's variables, but none of our secrets and no way to a database", () => {
  const kept = { PATH: '/bin', CI: 'true', NPM_TOKEN: 'npm-secret', GITHUB_SHA: 'abc', DB_POOL: '5' };
  const withheld = {
    GITHUB_TOKEN: 'ghs_0123456789',
    RENAMED: 'Bearer ghs_0123456789',
    OPENAI_API_KEY: 'k',
    QUERYDOC_SOURCE_URL: 'x',
    INPUT_CLONE_URL: 'x',
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'x',
    GITHUB_ENV: '/x',
    PRIVATE_KEY: 'x',
    PGSERVICE: 'production',
    DB_HOST: 'production',
    POSTGRES_PASSWORD: 'x',
    SPRING_DATASOURCE_URL: 'x',
    REPORTING: 'postgresql+psycopg://me@production/shop',
    LEGACY: 'host=production dbname=shop',
  };
  expect(inheritedEnvironment({ ...kept, ...withheld })).toEqual(kept);
});

test('a failure comes with the end of the output, without secrets', async () => {
  const env = { SOME_TOKEN: 'do-not-print' };
  const result = await runCommand('seq 100; echo "$SOME_TOKEN"; exit 3', tmpdir(), { env });
  expect(result.failure).toBe('exited with code 3');
  expect(result.output).toMatch(/^82\n[^]*100\n\*\*\*$/);
});

test('a command is killed at its limit with its children, those in a session of their own too', async () => {
  const command = 'sleep 600 & echo $!; setsid sleep 600 & echo $!; wait';
  const { failure, output } = await runCommand(command, tmpdir(), { timeoutSeconds: 1 });
  expect(failure).toBe('was stopped at its limit of 1 s');
  expect(output).toMatch(/^\d+\n\d+/);
  await until(() => !output.split('\n').some(isAlive), 5000);
});

// The release as users get it, far from the checkout's node_modules. `npm run build` must have run.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { runActionSteps } from '../../test/github/run-action-steps.js';
import { testPostgresUrl } from '../../test/support/engines.js';
import { GitHubStandIn } from '../../test/support/github-stand-in/server.js';
import { deliver, pullEvent, WEBHOOK_SECRET } from '../../test/support/github-stand-in/webhooks.js';
import { startModelStandIn } from '../../test/support/model-stand-in.js';
import { folderWith } from '../../test/support/program.js';
import { BROKEN_QUERY, SHOP } from '../../test/support/shop.js';
import { until } from '../../test/support/until.js';
import { run, tryRun } from '../support/run.js';

const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const [out, user] = [folderWith({}), folderWith({ 'package.json': '{}' })];
const program = join(user, 'node_modules/.bin/querydoc');
const started = [];
let github: GitHubStandIn;

beforeAll(async () => {
  github = await GitHubStandIn.start();
  await run(['npx', 'tsx', 'scripts/release.ts', 'acme/sql-bot', out]);
  await run(['npm', 'install', '--no-audit', '--no-fund', join(out, `querydoc-${version}.tgz`)], { cwd: user });
});
afterAll(async () => {
  for (const child of started) child.kill('SIGKILL');
  await github.close();
});

/** A checkout of `topic`, one commit ahead of `main`, which is its own origin. */
async function repository(base, head) {
  const cwd = folderWith({});
  const git = (...args) => run(['git', '-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], { cwd });
  const commit = async (files) => {
    folderWith(files, cwd);
    await git('add', '.').then(() => git('commit', '-m', 'Change'));
    return (await git('rev-parse', 'HEAD')).trim();
  };
  await git('init', '-b', 'main').then(() => git('remote', 'add', 'origin', cwd));
  const baseSha = await commit(base);
  await git('checkout', '-b', 'topic');
  return { cwd, baseSha, headSha: await commit(head) };
}

async function reviewed(base, head, ...flags) {
  const { cwd } = await repository(base, head);
  const { stdout, output } = await tryRun([program, 'review', '--base=main', '--format=json', ...flags], { cwd });
  if (!stdout) throw new Error(output);
  return JSON.parse(stdout);
}
const failing = ({ findings }) =>
  findings.filter(({ problems }) => problems[0]?.code === 'query_fails').map(({ file }) => file);

/** Starts a command that serves, and gives the address that it prints. */
async function serving(args, env) {
  const child = spawn(program, args, { cwd: user, env: { ...process.env, ...env } });
  let output = '';
  started.push(child);
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const found = () => /http:\/\/[\d.:]+/.exec(output) ?? (child.exitCode !== null && Promise.reject(new Error(output)));
  return (await until(found))[0];
}

test('the install is at most 205 MB, and `init` writes the address of the release', async () => {
  expect(parseInt(await run(['du', '-sm', 'node_modules'], { cwd: user }))).toBeLessThanOrEqual(205);
  const { cwd } = await repository(SHOP, { 'a.txt': 'a' });
  expect(await run([program, 'init'], { cwd })).not.toContain('replace');
  expect(readFileSync(join(cwd, '.github/workflows/querydoc.yml'), 'utf8')).toContain('uses: acme/sql-bot@v');
  await run(['node', '-e', "import('querydoc').then(() => import('querydoc/environment'))"], { cwd: user });
});

test('it reads source files, and dialects that it does not run', async () => {
  const report = await reviewed(SHOP, {
    'a.py': 'db.execute("SELECT email FROM customers")\n',
    'b.kt': 'fun f() = db.query("SELECT phone FROM customers")\n',
  });
  expect(failing(report)).toEqual(['a.py', 'b.kt']);
  const { findings } = await reviewed(
    { 'README.md': '' },
    { 'q.sql': 'SELECT `a` FROM `t` WHERE `b` = 1 LIMIT 1, 2;\n' },
  );
  expect(findings).toMatchObject([{ equality_keys: [expect.stringContaining('b')] }]);
});

test.each(['duckdb', 'sqlite'])('it reviews on %s', async (engine) => {
  expect(failing(await reviewed(SHOP, BROKEN_QUERY, `--engine=${engine}`))).toEqual(['queries/broken.sql']);
});

test('the workbench serves its page and asks a model', async () => {
  const model = await startModelStandIn([{ json: { sql: 'SELECT count(*) FROM products', refusal: null } }]);
  try {
    const url = await serving(['serve', '--clone-url', testPostgresUrl()], { ...model.env, PORT: '0' });
    expect(await (await fetch(url)).text()).toContain('querydoc workbench');
    const answer = await fetch(`${url}/ask`, { method: 'POST', body: '{"question": "How many products?"}' });
    expect(await answer.json()).toMatchObject({ rows: [['200']] });
  } finally {
    await model.close();
  }
});

test('the App takes a webhook and posts its review', async () => {
  const env = {
    WEBHOOK_SECRET,
    ...github.env,
    REDIS_URL: process.env.QUERYDOC_TEST_REDIS_URL,
    QUERYDOC_CLONE_URL: testPostgresUrl(),
    PORT: '0',
    QUERYDOC_WORKER_PORT: '0',
  };
  const [url] = await Promise.all([serving(['app'], env), serving(['worker'], env)]);
  await until(async () => (await fetch(`${url}/readyz`)).ok);
  const pull = github.repository(SHOP).openPull(BROKEN_QUERY);
  expect(await deliver(url, pullEvent(pull))).toBe(200);
  await until(() => pull.checkRuns[0]?.conclusion);
  expect(pull.inline).toMatchObject([{ path: 'queries/broken.sql' }]);
});

test('the Action installs nothing for a change with no database code, and only the engines for one with SQL', async () => {
  const action = join(out, 'action');
  const errorsIn = async (files) => {
    const { cwd, baseSha, headSha } = await repository(SHOP, files);
    const pull = github.repository(SHOP, { sha: baseSha }).openPull(files, { sha: headSha });
    const temp = folderWith({ event: JSON.stringify(pullEvent(pull).payload) });
    const { outputs, log } = await runActionSteps({ token: github.workflowToken('write') }, cwd, {
      GITHUB_ACTION_PATH: action,
      GITHUB_EVENT_NAME: 'pull_request',
      GITHUB_EVENT_PATH: join(temp, 'event'),
      GITHUB_OUTPUT: join(temp, 'output'),
      GITHUB_REPOSITORY: `acme/${pull.repo.name}`,
      GITHUB_API_URL: github.baseUrl,
      RUNNER_TEMP: temp,
    });
    return pull.checkRuns[0]?.conclusion === outputs.conclusion ? (outputs.errors ?? log) : log;
  };
  const has = (name) => existsSync(join(action, 'node_modules', name));

  const noSql = { 'README.md': '# Our shop\n', 'cart.ts': 'export const hint = "Select a size from the list";\n' };
  expect([await errorsIn(noSql), has('@electric-sql')]).toEqual(['0', false]);
  expect([await errorsIn(BROKEN_QUERY), has('@electric-sql'), has('typescript')]).toEqual(['1', true, false]);
});

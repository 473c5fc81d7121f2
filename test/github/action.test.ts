import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { atCheckedOutLines } from '../../src/github/action/merged-lines.js';
import { runAction } from '../../src/github/action/run-action.js';
import { workflowCommand } from '../../src/github/action/runner.js';
import { testPostgresUrl } from '../support/engines.js';
import type { Pull } from '../support/github-stand-in/model.js';
import { GitHubStandIn } from '../support/github-stand-in/server.js';
import { mergeGroupEvent, pullEvent } from '../support/github-stand-in/webhooks.js';
import { BROKEN_QUERY, SHOP } from '../support/shop.js';
import { runActionSteps } from './run-action-steps.js';

const root = mkdtempSync(join(tmpdir(), 'querydoc-action-'));
const origin = join(root, 'origin');
const commits = { base: '', head: '' };
let github: GitHubStandIn;

const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...args], {
    cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

function commit(files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(origin, path)), { recursive: true });
    writeFileSync(join(origin, path), text);
  }
  git(origin, 'add', '.');
  git(origin, 'commit', '-m', 'Change');
  return git(origin, 'rev-parse', 'HEAD');
}

beforeAll(async () => {
  github = await GitHubStandIn.start();
  git(root, 'init', '-b', 'main', origin);
  commits.base = commit(SHOP);
  git(origin, 'checkout', '-b', 'topic');
  commits.head = commit(BROKEN_QUERY);
  git(origin, 'checkout', 'main');
  // The branch moves on by more than the first fetch reaches, and gains a fault that is not the pull request's.
  commit({ 'queries/theirs.sql': 'SELECT nothing FROM orders;\n' });
  let tip = 'main';
  for (let i = 0; i < 55; i++) tip = git(origin, 'commit-tree', 'main^{tree}', '-p', tip, '-m', `${i}`);
  git(origin, 'reset', tip);
  git(origin, 'checkout', '-b', 'test-merge');
  git(origin, 'merge', '--no-ff', '-m', 'Merge', 'topic');
});
afterAll(async () => {
  await github.close();
  rmSync(root, { recursive: true, force: true });
});

test('SARIF lines follow the checked-out merge', async () => {
  git(origin, 'checkout', '-b', 'lines');
  const head = commit({ 'l.sql': 'a\nb\nc\nd\ne\n' });
  commit({ 'l.sql': 'a\nnew\nnew\nb\nc\ne\n' });
  const findings = [1, 2, 3, 5].map((line) => ({ file: 'l.sql', line, end_line: line }));
  const moved = await atCheckedOutLines({ findings, skipped: [] }, origin, head);
  expect(moved.findings.map(({ line }) => line)).toEqual([1, 4, 5, 6]);
});

const openPull = () => github.repository(SHOP, { sha: commits.base }).openPull(BROKEN_QUERY, { sha: commits.head });

/** What a runner sets up: the test merge checked out one commit deep, and its files and variables. */
function job(pull: Pull, access: 'read' | 'write', event = pullEvent(pull)) {
  const temp = mkdtempSync(join(root, 'job-'));
  const cwd = join(temp, 'checkout');
  git(temp, 'clone', '--depth=1', '--branch=test-merge', pathToFileURL(origin).href, cwd);
  writeFileSync(join(temp, 'event'), JSON.stringify(event.payload));
  const env = {
    GITHUB_EVENT_NAME: event.name,
    GITHUB_EVENT_PATH: join(temp, 'event'),
    GITHUB_OUTPUT: join(temp, 'output'),
    GITHUB_STEP_SUMMARY: join(temp, 'summary'),
    GITHUB_REPOSITORY: `acme/${pull.repo.name}`,
    GITHUB_API_URL: github.baseUrl,
    GITHUB_PATH: join(temp, 'path'),
    RUNNER_TEMP: temp,
  };
  const token = github.workflowToken(access);
  const printed: string[] = [];
  const reviewOptions = async () => ({ engineOptions: { cloneUrl: testPostgresUrl() } });
  return {
    cwd,
    env,
    token,
    printed,
    read: (name: string) => readFileSync(join(temp, name), 'utf8'),
    run: (options = {}) =>
      runAction({
        env: { ...env, GITHUB_TOKEN: token },
        cwd,
        comment: true,
        reviewOptions,
        print: (line) => printed.push(line),
        ...options,
      }),
  };
}

test("action.yml's steps review a shallow checkout, post, set outputs and write SARIF; a second run repeats nothing", async () => {
  const pull = openPull();
  const { cwd, env, token, read, run } = job(pull, 'write');
  const inputs = { token, 'clone-url': testPostgresUrl(), sarif: 'out dir/$(id).sarif' };
  const { exitCode, outputs, log } = await runActionSteps(inputs, cwd, env);

  expect({ exitCode, log, outputs }).toMatchObject({
    exitCode: 1,
    outputs: { conclusion: 'failure', errors: '1', warnings: '0' },
  });
  expect(JSON.parse(readFileSync(outputs['report-file']!, 'utf8')).findings.map(({ file }) => file)).toEqual([
    'queries/broken.sql',
  ]);
  expect(JSON.parse(read('checkout/out dir/$(id).sarif')).runs[0].results[0].ruleId).toBe('query_fails');
  expect(pull.checkRuns).toMatchObject([{ head_sha: commits.head, conclusion: 'failure' }]);
  expect(pull.inline).toMatchObject([{ path: 'queries/broken.sql', line: 2, commit_id: commits.head }]);
  expect(log).not.toContain(token);
  // Where the Action had to bring a Node, the job's whole PATH goes back in front of it.
  if (parseInt(process.versions.node) < 22) expect(read('path')).toBe(`${process.env.PATH}\n`);

  expect(await run()).toBe(1);
  expect([pull.reviews.length, pull.inline.length]).toEqual([1, 1]);
  expect(pull.reviews[0]!.body).not.toContain('/querydoc');
});

test("a command gets no token, and what it prints goes to the job's log alone", async () => {
  const pull = openPull();
  const { cwd, env, token, read } = job(pull, 'write');
  const run = 'echo "::error::Zelda has ${GITHUB_TOKEN:-no token}"; exit 3';
  const { log, outputs } = await runActionSteps({ token, 'clone-url': testPostgresUrl(), run }, cwd, env);

  expect(log).toContain('\n| ::error::Zelda has no token\n');
  expect(read('summary')).toContain('exited with code 3 on the head');
  const report = readFileSync(outputs['report-file']!, 'utf8');
  expect(JSON.stringify([read('summary'), report, pull.reviews, pull.checkRuns])).not.toContain('Zelda');
});

test("a fork's read-only token falls back to the summary, annotations and the exit code", async () => {
  const pull = openPull();
  const { run, read, printed } = job(pull, 'read');
  expect(await run()).toBe(1);
  expect([pull.reviews, pull.checkRuns]).toEqual([[], []]);
  expect(read('summary')).toMatch(/querydoc failed[^]*email/);
  expect(printed).toContainEqual(
    expect.stringMatching(/^::error file=queries\/broken.sql,line=2,endLine=2,title=query_fails%3A/),
  );
});

test('a run for a head that has moved posts nothing', async () => {
  const pull = openPull();
  const { run } = job(pull, 'write');
  pull.push({ 'README.md': '' });
  expect(await run()).toBe(1);
  expect([pull.reviews, pull.checkRuns]).toEqual([[], []]);
});

test('a merge group gets a check on its own head, and no comment', async () => {
  const pull = openPull();
  const base = pull.repo.commit([], SHOP, git(origin, 'rev-parse', 'main'));
  const group = pull.repo.commit([base], BROKEN_QUERY, git(origin, 'rev-parse', 'test-merge'));
  expect(await job(pull, 'write', mergeGroupEvent(pull, group)).run()).toBe(1);
  expect([pull.repo.checkRuns, pull.reviews]).toMatchObject([[{ head_sha: group.sha, conclusion: 'failure' }], []]);
});

test('with no checkout it exits 2, names the fix and fails the check', async () => {
  const pull = openPull();
  const { run, read } = job(pull, 'write');
  expect(await run({ cwd: root })).toBe(2);
  expect(read('summary')).toContain('actions/checkout');
  expect([read('output'), pull.checkRuns[0]!.conclusion]).toEqual(['conclusion=failure\n', 'failure']);
});

test('it refuses to run beside secrets', async () => {
  const pull = openPull();
  await expect(job(pull, 'write', { ...pullEvent(pull), name: 'pull_request_target' }).run()).rejects.toThrow(
    'beside secrets',
  );
});

test('text cannot start a workflow command of its own', () => {
  expect(workflowCommand('error', '100%\n::stop-commands::x', { file: 'a,b::c' })).toBe(
    '::error file=a%2Cb%3A%3Ac::100%25%0A::stop-commands::x',
  );
});

test('no step pastes an expression into its script', () => {
  const { steps } = parse(readFileSync(new URL('../../action.yml', import.meta.url), 'utf8')).runs;
  for (const { run, shell } of steps.filter((step) => step.run))
    expect([shell, run.includes('${{')]).toEqual(['bash', false]);
});

test('a checkout that belongs to another user is reviewed, as in a container job', async () => {
  const { cwd, env, token } = job(openPull(), 'write');
  // Under this variable the local origin refuses a fetch too.
  git(cwd, 'fetch', '--unshallow');
  const foreign = { ...env, GIT_TEST_ASSUME_DIFFERENT_OWNER: '1' };
  const { outputs } = await runActionSteps({ token, 'clone-url': testPostgresUrl() }, cwd, foreign);
  expect(outputs).toMatchObject({ conclusion: 'failure', errors: '1' });
});

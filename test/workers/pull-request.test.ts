import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { review } from '../../src/review/review.js';
import { GitHubStandIn } from '../support/github-stand-in/server.js';
import { commentEvent, mergeGroupEvent, pullEvent, rerunEvent } from '../support/github-stand-in/webhooks.js';
import { BROKEN_QUERY, SHOP, SIMPLER_JOIN, SMALL_SALES } from '../support/shop.js';
import { deploy, type Deployment } from './deployment.js';

let github: GitHubStandIn;
let app: Deployment;

beforeAll(async () => {
  github = await GitHubStandIn.start();
  app = await deploy(github);
  // Looking for rewrites is slow, so only a repository whose config sets a mode gets it.
  await app.addWorker(
    {},
    {
      pipeline: async (source, options) =>
        review(
          source,
          (await source.base.bytes('.querydoc.yml')) || options?.candidates ? { ...options, overrides: {} } : options,
        ),
    },
  );
});
afterAll(async () => {
  await app.close();
  await github.close();
});

const openPull = (edits, title?: string, files = {}) =>
  github.repository({ ...SHOP, ...files }).openPull(edits, { title });
const replies = (pull) => [...pull.comments, ...pull.inline].filter(({ body }) => body.includes('"kind":"reply"'));
const QUICK_CONFIG = 'mode: evidence-only\n';

test('a perf change that loses a row and adds a slow query gets the row, a verified suggestion and a failed check', async () => {
  const pull = openPull({ ...SIMPLER_JOIN, ...SMALL_SALES }, 'perf: simpler join', {
    '.querydoc.yml': 'mode: verified\n',
  });
  const run = await app.settle(pull);

  expect(pull.checkRuns).toHaveLength(1);
  expect(run).toMatchObject({ conclusion: 'failure', history: ['queued', 'in_progress', 'completed'] });
  expect(run.annotations[0]).toMatchObject({ path: 'queries/customers.sql', annotation_level: 'failure' });
  expect(pull.reviews).toMatchObject([{ commit_id: pull.head.sha, state: 'COMMENTED' }]);
  expect(pull.comments).toEqual([]);

  const lost = pull.inline.find(({ body }) => body.includes('"code":"rows_differ"'))!;
  expect(lost.body).toMatch(/\| before \|.*\*NULL\* \|/);
  const finding = JSON.parse(/Finding JSON<\/summary>\s+```json\n([^]*?)\n```/.exec(lost.body)![1]!);
  expect(finding).toMatchObject({ class: 'SELECT', rows: { verdict: 'different', only_after: [] } });

  const rewrite = pull.inline.find(({ body }) => body.includes('```suggestion'))!;
  expect(rewrite).toMatchObject({ path: 'queries/small_sales.sql', start_line: 2, line: 6 });
  expect(rewrite.body).toMatch(/× faster[^]*```suggestion\n[^`]*GROUP BY[^`]*;\n```/i);
});

test('a pull request with no SQL gets a passing check and no comment, once', async () => {
  const pull = openPull({ 'README.md': 'Hello\n' });
  const event = pullEvent(pull);
  await app.settle(pull, event);
  await app.settle(pull, event);
  await app.settle(pull, pullEvent(pull, 'ready_for_review'));
  expect(pull.checkRuns).toMatchObject([{ conclusion: 'success', output: { title: 'No SQL changed' } }]);
  expect([...pull.reviews, ...pull.inline, ...pull.comments]).toEqual([]);
  expect(app.logs).toContainEqual(expect.objectContaining({ delivery: event.id, kind: 'review', outcome: 'success' }));
});

test('a bad config ends the check as a failure that names the cause', async () => {
  const run = await app.settle(openPull(BROKEN_QUERY, undefined, { '.querydoc.yml': 'mode: "@everyone"\n' }));
  expect(run.conclusion).toBe('failure');
  expect(run.output.summary).toMatch(/could not review[^]*mode/);
  expect(run.output.summary).not.toContain('@everyone');
});

test("the user's own rows are posted nowhere", async () => {
  const files = {
    '.querydoc.yml': `${QUICK_CONFIG}data: seed.sql\n`,
    'seed.sql': "INSERT INTO customers VALUES (1, 'Ada Secret');\n",
  };
  const pull = openPull(SIMPLER_JOIN, undefined, files);
  await app.settle(pull);
  expect(pull.inline[0]!.body).toContain('rows_differ');
  expect(JSON.stringify([pull.reviews, pull.inline, pull.checkRuns])).not.toContain('Ada Secret');
});

test("data that doesn't load fails the check without being quoted", async () => {
  const files = {
    '.querydoc.yml': `${QUICK_CONFIG}data: seed.sql\n`,
    'seed.sql': "INSERT INTO customers VALUES ('Ada Secret', 1);\n",
  };
  const run = await app.settle(openPull(SIMPLER_JOIN, undefined, files));
  expect(run).toMatchObject({
    conclusion: 'failure',
    output: { summary: expect.stringContaining('could not be loaded') },
  });
  expect(run.output.summary).not.toContain('Ada Secret');
});

describe('a new check run follows', () => {
  const noSql = () => openPull({ 'README.md': 'Hello\n' });

  test.each(['check_run', 'check_suite'] as const)("Re-run of a fork's %s", async (name) => {
    const pull = noSql();
    await app.settle(pull, rerunEvent(pull.repo, name, await app.settle(pull)));
    expect(pull.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['success', 'success']);
  });

  test('a new base, but not a new description', async () => {
    const pull = noSql();
    await app.settle(pull);
    await app.settle(pull, pullEvent(pull, 'edited', { changes: { body: {} } }));
    expect(pull.checkRuns).toHaveLength(1);
    pull.repo.pushTo('release/1', { 'notes.txt': '' });
    pull.baseBranch = 'release/1';
    await app.settle(pull, pullEvent(pull, 'edited', { changes: { base: {} } }));
    expect(pull.checkRuns).toHaveLength(2);
  });

  test('a claim made by label and withdrawn, with the one comment edited', async () => {
    const pull = openPull(SIMPLER_JOIN);
    expect((await app.settle(pull)).conclusion).toBe('success');
    pull.labels = ['querydoc:same-rows'];
    expect((await app.settle(pull, pullEvent(pull, 'labeled', { label: { name: pull.labels[0] } }))).conclusion).toBe(
      'failure',
    );
    expect([pull.reviews.length, pull.inline.length]).toEqual([1, 1]);
    expect(pull.reviews[0]!.body).toContain('querydoc failed');
  });
});

describe('commands', () => {
  test('accept clears a change of results, holds in the merge queue, and lapses when the statement changes', async () => {
    const pull = openPull(SIMPLER_JOIN, 'perf: simpler join');
    expect((await app.settle(pull)).conclusion).toBe('failure');

    const comment = await app.say(pull, 'author', '/querydoc accept', pull.inline[0]);
    expect(comment.reactions).toEqual(['eyes']);
    expect(pull.checkRuns.at(-1)!.conclusion).toBe('success');
    expect(pull.reviews[0]!.body).toContain('Marked as intended by `author`');
    await app.settle(pull, commentEvent(pull, comment));
    expect(replies(pull)).toMatchObject([{ in_reply_to_id: pull.inline[0]!.id }]);
    expect(pull.checkRuns).toHaveLength(2);

    const group = pull.repo.commit([pull.repo.pushTo('main', { 'notes.txt': '' })], SIMPLER_JOIN);
    const queued = await app.settle(pull, mergeGroupEvent(pull, group));
    expect(queued).toMatchObject({ head_sha: group.sha, conclusion: 'success' });
    expect(queued.output.summary).toContain('rows_differ');

    pull.push({ 'queries/customers.sql': SIMPLER_JOIN['queries/customers.sql'].replace(';', ' WHERE o.total > 0;') });
    expect((await app.settle(pull, pullEvent(pull, 'reopened'))).conclusion).toBe('failure');
    expect(pull.reviews).toHaveLength(1);
  });

  test('a protected filter needs someone other than the author', async () => {
    const query = 'SELECT id FROM orders WHERE customer_id = $1;\n';
    const files = { '.querydoc.yml': `${QUICK_CONFIG}protected_columns: customer_id\n`, 'queries/orders.sql': query };
    const pull = openPull({ 'queries/orders.sql': query.replace(';', ' OR total > 9;') }, undefined, files);
    await app.settle(pull);
    await app.say(pull, 'author', '/querydoc accept');
    expect(replies(pull)[0].body).toContain('someone other than the author');
    expect(pull.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['failure']);
    await app.say(pull, 'reviewer', '/querydoc accept this is intended');
    // The wider query may also be slower, which is a warning.
    expect(['success', 'neutral']).toContain(pull.checkRuns.at(-1)!.conclusion);
  });

  test("accept can't clear a broken query, and a fix marks its comment", async () => {
    const pull = openPull(BROKEN_QUERY);
    await app.settle(pull);
    await app.say(pull, 'owner', '/querydoc accept');
    expect(replies(pull)[0].body).toContain('has to be fixed');
    expect(pull.checkRuns.map(({ conclusion }) => conclusion)).toEqual(['failure']);

    pull.push({ 'queries/broken.sql': BROKEN_QUERY['queries/broken.sql'].replace('email', 'name') });
    await app.say(pull, 'author', '/querydoc verify');
    expect(pull.checkRuns.at(-1)!.conclusion).toBe('success');
    expect(pull.inline[0]!.body).toContain(`**Fixed in ${pull.head.sha.slice(0, 7)}.**`);
  });

  test('a candidate gets its verdict as a reply, and leaves the check alone', async () => {
    const names = 'SELECT name FROM customers WHERE id = 1;\n';
    const pull = openPull({ 'queries/names.sql': names, 'queries/wipe.sql': 'DELETE FROM orders WHERE id = 1;\n' });
    await app.say(pull, 'author', '/querydoc verify\r\n```sql\r\nSELECT name FROM customers WHERE id <= 1\r\n```');
    await app.say(pull, 'author', '/querydoc verify queries/wipe.sql\n```sql\nDELETE FROM orders\n```');
    await app.say(pull, 'author', '/querydoc verify\n```sql\nSELECT 1\n```');
    const [different, write, unclear] = replies(pull).map(({ body }) => body);
    expect(different).toMatch(/returns different rows[^]*ROW_DIFF/);
    expect(write).toMatch(/never replaces a write|may not replace/);
    expect(unclear).toMatch(/Which statement[^]*queries\/names.sql:1/);
    expect(pull.checkRuns).toEqual([]);
  });

  test('help lists them; readers, strangers and bots are not obeyed', async () => {
    const pull = openPull({ 'README.md': 'Hello\n' });
    pull.repo.permissions['other[bot]'] = 'write';
    for (const login of ['reader', 'stranger', 'other[bot]']) await app.say(pull, login, '/querydoc verify');
    expect(pull.comments.map(({ reactions }) => reactions)).toEqual([['confused'], ['confused'], []]);
    expect(pull.checkRuns).toEqual([]);
    await app.say(pull, 'author', '/querydoc help');
    expect(replies(pull)[0].body).toMatch(/querydoc verify[^]*querydoc accept/);
  });
});

import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { createClient } from '../../src/github/api/client.js';
import { accept } from '../../src/github/commands/accept.js';
import { parseCommand } from '../../src/github/commands/parse-command.js';
import { anchorFor } from '../../src/github/publish/anchor.js';
import { failedResult, reportResult } from '../../src/github/publish/check-result.js';
import { completeRun, createRun, readRunLabel, writeRunLabel } from '../../src/github/publish/check-run.js';
import { acceptancesIn, readOwnComments } from '../../src/github/publish/conversation.js';
import { readMarker, writeMarker } from '../../src/github/publish/markers.js';
import { postComments, postFailure } from '../../src/github/publish/post-comments.js';
import type { Finding } from '../../src/schemas/finding.js';
import type { Report } from '../../src/schemas/report.js';
import { checkPlace } from '../support/github-stand-in/comment-routes.js';
import { type Pull, Repo } from '../support/github-stand-in/model.js';
import { GitHubStandIn } from '../support/github-stand-in/server.js';

let github: GitHubStandIn;
beforeAll(async () => void (github = await GitHubStandIn.start()));
afterAll(() => github.close());

const KEY = Buffer.from('a key for the tests');
const lines = (count: number) => Array.from({ length: count }, (_, i) => `SELECT ${i};\n`).join('');
const openPull = (count = 5) => github.repository({ 'old.sql': lines(5) }).openPull({ 'a.sql': lines(count) });

function conversationOf({ repo, number }: Pull) {
  const token = github.token(1);
  const client = createClient({ baseUrl: github.baseUrl, maxWaitMs: 0, token: async () => token });
  return {
    github: client,
    at: { owner: repo.owner, repo: repo.name },
    pull: number,
    identity: { login: 'querydoc[bot]', key: KEY },
  };
}

function finding(line: number, code = 'query_fails', fields: Partial<Finding> = {}): Finding {
  const severity = ['unverifiable', 'faster_rewrite'].includes(code) ? 'note' : 'error';
  return {
    ...{
      statement_id: `a.sql:Q${line}`,
      content_hash: `hash${line}`,
      file: 'a.sql',
      line,
      end_line: line,
      change: 'added',
      class: 'SELECT',
    },
    ...{
      tables: [],
      equality_keys: [],
      range_predicates: [],
      rewrite_allowed: true,
      plan_family_original: 'Result',
      plan_family_rewrite: null,
    },
    ...{ lock_note: 'read', human_action: 'Fix it.', rows: null, timing: null, migration: null, rewrite: null },
    problems: [{ code, severity, message: `Verdict ${line}. Evidence ${line}.` }],
    ...fields,
  } as Finding;
}

const reportOf = (findings: Finding[], fields: Partial<Report> = {}): Report => ({
  schema_version: 1,
  conclusion: 'failure',
  findings,
  skipped: [],
  ...fields,
});
const post = (pull: Pull, findings: Finding[], fields?: Partial<Report>, files = pull.diff()) =>
  postComments(conversationOf(pull), {
    report: reportOf(findings, fields),
    head: pull.head.sha,
    files,
    canReply: true,
  });
const writes = (pull: Pull) =>
  github
    .calls(pull.repo)
    .filter(({ op }) => !op.includes('list'))
    .map(({ op }) => op);

describe('comments', () => {
  test('the same report is posted once, even behind pages of other comments and with its lines moved', async () => {
    const pull = openPull();
    for (let i = 0; i < 120; i++) pull.comment('reviewer', 'Hm', { id: 1, path: 'a.sql', line: 1 });
    await post(pull, [finding(1)]);
    await post(pull, [finding(1)]);
    expect(writes(pull)).toEqual(['pulls/create-review']);
    await post(pull, [finding(1, 'query_fails', { line: 3, end_line: 3 })]);
    expect(writes(pull)).toEqual(['pulls/create-review', 'pulls/update-review']);
  });

  test('a later problem gets its own comment, and the first summary is edited', async () => {
    const pull = openPull();
    await post(pull, [finding(1)]);
    await post(pull, [finding(1), finding(2)]);
    expect(pull.inline.map(({ line }) => line)).toEqual([1, 2]);
    expect(pull.reviews.map(({ body }) => body.includes('2 errors'))).toEqual([true, false]);
  });

  test('a problem keeps its comment through an edit, a fix and a relapse', async () => {
    const pull = openPull();
    const body = async (findings: Finding[]) => (await post(pull, findings), pull.inline[0]!.body);
    await body([finding(1)]);
    expect(await body([finding(1, 'query_fails', { content_hash: 'edited' })])).toContain('edited');
    expect(await body([])).toMatch(/\*\*Fixed in \w{7}\.\*\*[^]*Evidence 1/);
    expect(await body([finding(1)])).not.toContain('Fixed');
    expect([pull.reviews.length, pull.inline.length]).toEqual([1, 1]);
  });

  test.each([
    ['could not be verified', [finding(1, 'unverifiable')], []],
    ['was skipped', [], [{ file: 'a.sql', line: 1, reason: 'budget', detail: '' }]],
  ])('a problem is not called fixed when its statement %s', async (_title, findings, skipped) => {
    const pull = openPull();
    await post(pull, [finding(1, 'rows_differ')]);
    await post(pull, findings, { skipped });
    expect(pull.inline.map(({ body }) => body.includes('Fixed'))).toEqual([false]);
  });

  test('a finding outside the diff, or in a file with no patch, is shown whole in the summary', async () => {
    const pull = openPull(2100);
    await post(pull, [finding(1), finding(2, 'query_fails', { file: 'old.sql', change: 'unchanged' })]);
    expect(pull.inline).toEqual([]);
    expect(pull.reviews[0]!.body).toMatch(/Evidence 1[^]*Evidence 2/);
    expect(github.calls(pull.repo).filter(({ status }) => status === 422)).toEqual([]);
  });

  test('a review that GitHub refuses for one comment is posted as a body alone', async () => {
    const pull = openPull();
    await post(pull, [finding(1), finding(9)], {}, openPull(9).diff());
    expect(github.calls(pull.repo, 'pulls/create-review').map(({ status }) => status)).toEqual([422, 200]);
    expect(pull.reviews[0]!.body).toMatch(/Evidence 1[^]*Evidence 9/);
  });

  test('a summary that cannot be edited moves to one plain comment', async () => {
    const pull = openPull();
    github.fail(pull.repo, 'pulls/update-review', { status: 404 }, Infinity);
    for (const findings of [[finding(1)], [], [finding(1)]]) await post(pull, findings);
    expect([pull.reviews.length, pull.comments.length]).toEqual([1, 1]);
  });

  test('a commit that could not be reviewed replaces the earlier verdict, but starts no conversation', async () => {
    const [reviewed, fresh] = [openPull(), openPull()];
    await post(reviewed, [finding(1, 'query_fails', { problems: [] })], { conclusion: 'success' });
    for (const pull of [reviewed, fresh])
      await postFailure(conversationOf(pull), pull.head.sha, failedResult('No schema.'));
    expect(reviewed.reviews[0]!.body).toContain('could not review');
    expect(fresh.reviews).toEqual([]);
  });

  test('a suggestion is withdrawn with its finding', async () => {
    const pull = openPull();
    await post(pull, [
      finding(1, 'faster_rewrite', { rewrite: { sql: 'SELECT 7', speedup: 3, suggestion: 'SELECT 7;' } }),
    ]);
    expect(pull.inline[0]!.body).toContain('```suggestion\nSELECT 7;\n```');
    await post(pull, []);
    expect(pull.inline[0]!.body).not.toContain('```suggestion');
  });

  test('hundreds of long findings stay within every limit', async () => {
    const pull = openPull(400);
    const long = {
      problems: [{ code: 'rows_differ', severity: 'error', message: `${'€'.repeat(300)}. ${'😀'.repeat(20_000)}` }],
    } as Partial<Finding>;
    const findings = Array.from({ length: 400 }, (_, i) =>
      finding(i + 1, 'rows_differ', i < 3 ? long : { sql: '€'.repeat(300) }),
    );
    await post(pull, findings);
    await post(pull, []);
    expect(pull.inline).toHaveLength(25);

    const repository = conversationOf(pull);
    const { id } = await createRun(repository, pull.head.sha, '1::');
    github.fail(pull.repo, 'checks/update', { status: 502, after: true });
    await completeRun(repository, id, reportResult(reportOf(findings), true));
    expect(pull.checkRuns[0]!.annotations.map(({ start_line }) => start_line)).toEqual(
      findings.slice(0, 250).map(({ line }) => line),
    );
    expect(github.calls(pull.repo).filter(({ status }) => status === 422)).toEqual([]);
  });
});

test('a run is completed without its annotations when GitHub refuses them', async () => {
  const pull = openPull();
  const { id } = await createRun(conversationOf(pull), pull.head.sha, '1::');
  github.fail(pull.repo, 'checks/update', { status: 422 });
  await completeRun(conversationOf(pull), id, reportResult(reportOf([finding(1)]), true));
  expect(pull.checkRuns).toMatchObject([{ conclusion: 'failure', annotations: [] }]);
});

describe('markers', () => {
  const command = (pull: Pull, body: string, received_at = Date.now()) => {
    const comment = { id: pull.comment('reviewer', body).id, pull: pull.number, author: 'reviewer', body, received_at };
    return accept(conversationOf(pull), comment, parseCommand(body)!);
  };
  const accepted = async (pull: Pull) =>
    acceptancesIn(await readOwnComments(conversationOf(pull))).map(({ statementId }) => statementId);

  test('an acceptance counts only in our own comment, unedited, on its own pull request', async () => {
    const pull = openPull();
    await post(pull, [finding(1, 'rows_differ'), finding(2, 'rows_differ'), finding(3)]);
    expect(await command(pull, '/querydoc accept as agreed')).toBe(true);
    expect(await accepted(pull)).toEqual(['a.sql:Q1', 'a.sql:Q2']);

    const reply = pull.comments.at(-1)!;
    const other = pull.repo.openPull({ 'a.sql': '' });
    other.comment('querydoc[bot]', reply.body);
    for (const login of ['author', 'other[bot]']) pull.comment(login, reply.body);
    reply.body = reply.body.replace('hash1', 'hash3');
    expect([await accepted(pull), await accepted(other)]).toEqual([[], []]);
  });

  test('accept takes a name, and clears nothing that was reported after the comment', async () => {
    const pull = openPull();
    await post(pull, [finding(1, 'rows_differ'), finding(2, 'rows_differ')]);
    expect(await command(pull, '/querydoc accept', Date.now() - 60_000)).toBe(false);
    expect(await command(pull, '/querydoc accept b.sql')).toBe(false);
    await command(pull, '/querydoc accept Q2');
    expect(await accepted(pull)).toEqual(['a.sql:Q2']);
  });

  test("a copy of our marker in someone else's comment silences nothing", async () => {
    const [first, pull] = [openPull(), openPull()];
    await post(first, [finding(1)]);
    pull.comment('author', first.inline[0]!.body, { id: 1, path: 'a.sql', line: 1 });
    await post(pull, [finding(1)]);
    expect(pull.inline).toHaveLength(2);
  });

  test('any statement name survives, and can neither end the marker nor mention anyone', () => {
    const name = fc.string({ unit: fc.constantFrom('-->', '<!--', '@a', '\n', '\u2028', '`', '"', '\\', '} ', 'é') });
    const property = fc.property(name, (statement) => {
      const marker = { kind: 'finding', fingerprint: 'f', statement, hash: 'h', code: 'c', state: 'error' } as const;
      const line = writeMarker(marker, KEY, 'a/b#1');
      expect(line).toMatch(/^<!--[^<>@\n]*-->\n\n$/);
      expect(readMarker(`${line}text`, KEY, 'a/b#1')).toEqual({ marker, sealed: true, text: 'text' });
      expect(readMarker(`text\n${line}`, KEY, 'a/b#1')).toBeNull();
    });
    fc.assert(property, { seed: 1 });
  });

  test('markers and run labels of version 1 can be read', () => {
    const stored = readFileSync(new URL('fixtures/markers-v1.txt', import.meta.url), 'utf8')
      .trim()
      .split(/\n+/);
    expect(stored.map((line) => readMarker(line, KEY, 'acme/shop#7'))).toMatchObject(
      ['summary', 'finding', 'reply'].map((kind) => ({ marker: { kind }, sealed: true })),
    );
    for (const label of ['7:3f9c01ab22de:', 'merge-7-b1:3f9c01ab22de:comment-9'])
      expect(writeRunLabel(readRunLabel(label, 'c2')!)).toBe(label);
  });
});

describe('placing a comment', () => {
  test('any place is one that GitHub takes, and a suggestion covers the whole statement and no deleted line', () => {
    const edits = fc.array(fc.constantFrom('keep', 'keep', 'keep', 'keep', 'keep', 'add', 'delete'), {
      minLength: 1,
      maxLength: 40,
      size: 'max',
    });
    const property = fc.property(edits, fc.nat(30), fc.nat(6), fc.boolean(), (steps, start, length, removed) => {
      const text = (without: string) => steps.flatMap((step, i) => (step === without ? [] : `line ${i}\n`)).join('');
      const diff = new Repo('a', 'b', 1, { 'a.sql': text('add') }).openPull({ 'a.sql': text('delete') }).diff();
      const [line, end_line] = [start + 1, start + 1 + length];
      const anchor = anchorFor({ file: 'a.sql', line, end_line, change: removed ? 'removed' : 'modified' }, diff);
      if (anchor) checkPlace(diff, anchor.place);
      if (!anchor?.suggest) return;
      expect([anchor.place.start_line ?? anchor.place.line, anchor.place.line]).toEqual([line, end_line]);
      const signs = diff[0]!.hunks.flatMap((hunk) => hunk.lines);
      const [first, last] = [line, end_line].map((at) =>
        signs.findIndex((one) => one.slice(1) === text('delete').split('\n')[at - 1]),
      );
      expect(signs.slice(first, last).filter((one) => one.startsWith('-'))).toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test('a statement removed from a renamed file is marked on the left, under the new name', () => {
    const files = [
      { filename: 'new.sql', previous_filename: 'a.sql', status: 'renamed', patch: '@@ -1,2 +1 @@\n a\n-b' },
    ];
    expect(anchorFor({ file: 'a.sql', line: 2, end_line: 2, change: 'removed' }, files)?.place).toEqual({
      path: 'new.sql',
      side: 'LEFT',
      line: 2,
    });
  });
});

test.each([
  ['/querydoc verify', { verb: 'verify', sql: null }],
  ['Thanks.\r\n\r\n /QueryDoc  Accept. as agreed', { verb: 'accept', words: ['as', 'agreed'] }],
  ['/querydoc', { verb: 'help' }],
  ['/querydoc merge', { verb: 'help' }],
  ['/querydoc verify Q\n```js\nx\n```\n````SQL\nSELECT 1\n```\n````', { words: ['Q'], sql: 'SELECT 1\n```' }],
  ['/querydoc verify ```sql\nSELECT 1\n```', { words: [], sql: 'SELECT 1' }],
  ['/querydoc verify\n~~~\nSELECT 1', { sql: 'SELECT 1' }],
  ['> /querydoc accept', null],
  ['Should I reply /querydoc accept?', null],
  ['```\n/querydoc accept\n```', null],
  ['<!--\n/querydoc accept\n-->', null],
  ['    /querydoc accept', null],
  ['/querydocs accept', null],
])('the comment %j is read as %j', (body, expected) => {
  expect(parseCommand(body)).toEqual(expected && expect.objectContaining(expected));
});

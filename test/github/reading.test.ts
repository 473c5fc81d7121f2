import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { readText } from '../../src/extract/read-text.js';
import { openApp } from '../../src/github/api/app-auth.js';
import { createClient } from '../../src/github/api/client.js';
import { redeliverFailed } from '../../src/github/api/redeliver.js';
import { rateLimitWait } from '../../src/github/api/request-errors.js';
import { blobKey, newBlobCache } from '../../src/github/source/blob-cache.js';
import { openRemoteSource } from '../../src/github/source/remote-source.js';
import { readRevision } from '../../src/github/source/revision.js';
import type { Pull, Repo } from '../support/github-stand-in/model.js';
import { GitHubStandIn, primaryLimit, secondaryLimit } from '../support/github-stand-in/server.js';

let github: GitHubStandIn;
let app: ReturnType<typeof openApp>;

beforeAll(async () => {
  github = await GitHubStandIn.start();
  app = openApp(github);
});
afterAll(() => github.close());

function connect(repo: Repo) {
  const client = createClient({
    baseUrl: github.baseUrl,
    maxWaitMs: 2000,
    token: (refresh) => app.installationToken(1, refresh),
  });
  return { github: client, at: { owner: repo.owner, repo: repo.name } };
}

const revisionOf = (pull: Pull) => readRevision(connect(pull.repo), { type: 'pull', pull: pull.number });
const sourceOf = async (pull: Pull, cache = newBlobCache()) =>
  openRemoteSource(connect(pull.repo), await revisionOf(pull), cache);
const numbered = (count: number, folder: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`${folder}/${i}.sql`, `SELECT ${i}; -- é\n`]));

describe('the client', () => {
  const newPull = () => github.repository({}).openPull({ 'a.sql': '' });

  test.each([
    ['a 5xx', { status: 502 }],
    ['an answer that is cut off', { status: 200, cut: true }],
    ['a short secondary limit', secondaryLimit(0)],
  ])('repeats a read after %s', async (_title, fault) => {
    const pull = newPull();
    github.fail(pull.repo, 'pulls/get', fault);
    expect((await revisionOf(pull)).head).toBe(pull.head.sha);
  });

  test('never resends a write after a 5xx', async () => {
    const pull = newPull();
    github.fail(pull.repo, 'pulls/create-review', { status: 502, after: true });
    const { github: client, at } = connect(pull.repo);
    await expect(client.pulls.createReview({ ...at, pull_number: 1, body: 'x' })).rejects.toMatchObject({
      status: 502,
    });
    expect(pull.reviews).toHaveLength(1);
  });

  test('renews an expired token', async () => {
    const pull = newPull();
    await revisionOf(pull);
    github.expireTokens();
    await revisionOf(pull);
    expect(github.calls(pull.repo).map(({ status }) => status)).toEqual([200, 401, 200]);
  });

  test('gives one new token 5 s to start working before it gives up', async () => {
    const pull = newPull();
    const asked: boolean[] = [];
    const token = (refresh: boolean) => (asked.push(refresh), app.installationToken(1, refresh));
    const client = createClient({ baseUrl: github.baseUrl, maxWaitMs: 0, token });
    github.fail(pull.repo, 'pulls/get', { status: 401 }, Infinity);
    const started = Date.now();
    await expect(client.pulls.get({ ...connect(pull.repo).at, pull_number: 1 })).rejects.toMatchObject({ status: 401 });
    expect(Date.now() - started).toBeGreaterThan(5000);
    expect([asked, github.calls(pull.repo).length]).toEqual([[false, true], 5]);
  });

  test('hands a long rate limit to its caller without another call', async () => {
    const pull = newPull();
    github.fail(pull.repo, 'pulls/get', primaryLimit(900));
    await expect(revisionOf(pull)).rejects.toMatchObject({ name: 'RateLimited' });
    expect(github.calls(pull.repo)).toHaveLength(1);
  });

  test.each([
    [
      'retry-after first',
      403,
      { 'retry-after': '7', 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '99' },
      '',
      7000,
    ],
    [
      "the reset, by GitHub's clock",
      403,
      { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '90', date: 'Thu, 01 Jan 1970 00:01:00 GMT' },
      '',
      30_000,
    ],
    ['a minute with no header', 403, {}, 'You have exceeded a secondary rate limit', 60_000],
    ['a minute for a bare 429', 429, {}, '', 60_000],
    ['nothing for a lack of permission', 403, { 'x-ratelimit-remaining': '12' }, 'Resource not accessible', null],
  ])('waits for %s', (_title, status, headers, message, wait) => {
    expect(rateLimitWait({ status, message, response: { headers } })).toBe(wait);
  });

  test('asks again for deliveries that never got an answer, and for no others', async () => {
    const delivery = (id, guid, status_code, hoursAgo = 0) => ({
      id,
      guid,
      status_code,
      delivered_at: new Date(Date.now() - hoursAgo * 3_600_000),
    });
    const answered = Array.from({ length: 120 }, (_, i) => delivery(100 + i, `fine ${i}`, 200));
    github.deliveries.push(
      delivery(1, 'resent', 200),
      delivery(2, 'resent', 503),
      delivery(3, 'unsigned', 400),
      ...answered,
    );
    github.deliveries.push(delivery(4, 'lost', 503), delivery(5, 'timed out', 0), delivery(6, 'old', 503, 30));
    expect(await redeliverFailed(app.client)).toEqual(['timed out', 'lost']);
    expect(github.redelivered).toEqual([5, 4]);
  });
});

describe('a pull request as a change', () => {
  test("starts at the merge base, when the event's base commit lags", async () => {
    const repo = github.repository({ 'a.sql': 'first' });
    const pull = repo.openPull({ 'b.sql': 'ours' });
    const merged = repo.pushTo('main', { 'a.sql': 'second' });
    pull.forcePush(repo.commit([merged, pull.head], { 'b.sql': 'ours' }));
    repo.pushTo('main', { 'a.sql': 'third' });

    const { base, target, changed } = await sourceOf(pull);
    expect([await readText(base, 'a.sql'), await readText(target!, 'a.sql')]).toEqual(['second', 'third']);
    expect(changed).toEqual([{ path: 'b.sql', status: 'added' }]);
  });

  test('pages through the files, and finds in the trees those that GitHub leaves out', async () => {
    const repo = Object.assign(github.repository({ 'z/gone.sql': 'x', 'z/old.sql': 'moved' }), { maxListedFiles: 120 });
    const source = await sourceOf(
      repo.openPull({ ...numbered(130, 'a'), 'z/gone.sql': null, 'z/old.sql': null, 'z/new.sql': 'moved' }),
    );
    expect(source.files).toHaveLength(120);
    expect(source.changed).toHaveLength(132);
    expect(source.changed.slice(-2)).toEqual([
      { path: 'z/new.sql', status: 'renamed', previousPath: 'z/old.sql' },
      { path: 'z/gone.sql', status: 'removed' },
    ]);
    expect(source.incomplete).toBeUndefined();
  });

  test('says so when even the trees show fewer changes than GitHub counts', async () => {
    const pull = github.repository({}).openPull({ 'a.sql': '' });
    const source = await openRemoteSource(
      connect(pull.repo),
      { ...(await revisionOf(pull)), changedFiles: 9 },
      newBlobCache(),
    );
    expect(source.incomplete).toContain('1 of the 9');
  });

  test('reads 500 migrations at both revisions in few calls, and in fewer the next time', async () => {
    const migrations = numbered(500, 'db/migrations');
    const repo = github.repository(migrations);
    repo.exportIgnored.add('db/migrations/400.sql');
    const pull = repo.openPull({ 'q.sql': '' });
    const cache = newBlobCache();
    for (const most of [22, 5]) {
      const before = github.calls(repo).length;
      const { base, head } = await sourceOf(pull, cache);
      for (const tree of [base, head]) {
        expect(await Promise.all(Object.keys(migrations).map((path) => readText(tree, path)))).toEqual(
          Object.values(migrations),
        );
      }
      expect(github.calls(repo).length - before).toBeLessThanOrEqual(most);
    }
  });

  test.each([
    ['a truncated tree', []],
    ['no trees', ['git/get-tree']],
    ['no blobs and no tarball', ['git/get-blob', 'repos/download-tarball']],
    ['only contents', ['git/get-tree', 'git/get-blob', 'repos/download-tarball']],
  ])('gives the same files with %s', async (_title, missing: string[]) => {
    const files = {
      ...numbered(8, 'a/b'),
      ...numbered(8, 'c d'),
      'big.sql': '-- x\n'.repeat(220_000),
      'empty.sql': '',
      'c d/#?.json': '{"a": 1}',
    };
    const repo = Object.assign(github.repository(files), { maxTreeEntries: 10 });
    for (const op of missing) github.fail(repo, op, { status: 404 }, Infinity);
    const { base } = await sourceOf(repo.openPull({ 'q.sql': '' }));
    expect(await base.list()).toEqual(Object.keys(files).sort());
    for (const [path, text] of Object.entries(files)) expect((await readText(base, path)) === text).toBe(true);
    expect(await base.bytes('missing.sql')).toBeNull();
  });

  test('follows a link only inside the repository', async () => {
    const links = {
      'db/in.sql': '../real.sql',
      'db/out.sql': '../../real.sql',
      'db/root.sql': '/real.sql',
      'db/loop.sql': 'loop.sql',
    };
    const repo = github.repository({ ...links, 'real.sql': 'SELECT 1' });
    Object.keys(links).forEach((path) => repo.symlinks.add(path));
    const { base } = await sourceOf(repo.openPull({ 'q.sql': '' }));
    expect(await Promise.all(Object.keys(links).map((path) => readText(base, path)))).toEqual([
      'SELECT 1',
      null,
      null,
      null,
    ]);
  });

  test.each([422, 503])('a file list that answers %i gives way to the trees', async (status) => {
    const pull = github.repository({ 'a.sql': 'SELECT 1' }).openPull({ 'a.sql': 'SELECT 2', 'b.sql': 'SELECT 3' });
    github.fail(pull.repo, 'pulls/list-files', { status }, Infinity);
    expect(await sourceOf(pull)).toMatchObject({
      incomplete: undefined,
      changed: [
        { path: 'a.sql', status: 'modified' },
        { path: 'b.sql', status: 'added' },
      ],
    });
  });

  test('the file cache is bounded, and kept apart by repository', () => {
    const cache = newBlobCache(3000);
    const at = { owner: 'a', repo: 'b' };
    for (const sha of ['old', 'used', 'new']) {
      cache.set(blobKey(at, sha), new Uint8Array(1000));
      cache.get(blobKey(at, 'used'));
    }
    expect(['old', 'used', 'new'].map((sha) => Boolean(cache.get(blobKey(at, sha))))).toEqual([false, true, true]);
    expect(cache.get(blobKey({ ...at, repo: 'c' }, 'new'))).toBeUndefined();
  });
});

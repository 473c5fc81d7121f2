import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { Worker } from 'bullmq';
import { review } from '../../src/review/review.js';
import { jobSchema } from '../../src/schemas/job.js';
import { UserError } from '../../src/schemas/user-error.js';
import { EnginePool } from '../../src/workers/jobs/engine-pool.js';
import { SLOW_QUEUE } from '../../src/workers/queue/queue.js';
import type { Pipeline } from '../../src/workers/jobs/reviewer.js';
import { testPostgresUrl } from '../support/engines.js';
import { GitHubStandIn, secondaryLimit } from '../support/github-stand-in/server.js';
import { commentEvent, pullEvent } from '../support/github-stand-in/webhooks.js';
import { freePort } from '../support/services.js';
import { BROKEN_QUERY, SHOP } from '../support/shop.js';
import { until } from '../support/until.js';
import { deploy, type Deployment } from './deployment.js';

let github: GitHubStandIn;
let app: Deployment;

beforeAll(async () => void (github = await GitHubStandIn.start()));
afterAll(() => github.close());
beforeEach(async () => void (app = await deploy(github)));
afterEach(() => app.close());

const NO_SQL = { 'README.md': 'Hello\n' };
const openPull = (edits: Record<string, string> = NO_SQL, installation = 1) =>
  github.repository(SHOP, { installation }).openPull(edits);
const conclusions = (pull) => pull.checkRuns.map(({ conclusion }) => conclusion);

/** The real pipeline, which waits for `release` or an abort before a change titled `slow`. */
function held() {
  const gate = new AbortController();
  const started: string[] = [];
  const pipeline: Pipeline = async (source, options) => {
    started.push(source.title);
    const { signal } = options!;
    if (source.title === 'slow' && !gate.signal.aborted)
      await Promise.race([once(gate.signal, 'abort'), once(signal!, 'abort')]);
    return review(source, options);
  };
  return { pipeline, started, release: () => gate.abort() };
}

async function startSlow(gate: ReturnType<typeof held>, pull = openPull()) {
  pull.title = 'slow';
  await app.send(pullEvent(pull));
  await until(() => gate.started.length);
  return pull;
}

test('ten quick pushes give one review, of the last head', async () => {
  const gate = held();
  await app.addWorker({}, gate);
  const pull = await startSlow(gate, openPull(BROKEN_QUERY));
  pull.title = 'quick';
  for (let push = 0; push < 10; push++) {
    pull.push({ 'notes.txt': `${push}` });
    await app.send(pullEvent(pull, 'synchronize'));
  }
  await until(() => pull.reviews.length && pull.checkRuns.every(({ status }) => status === 'completed'));
  expect(pull.reviews).toMatchObject([{ commit_id: pull.head.sha }]);
  expect(conclusions(pull).filter((conclusion) => conclusion !== 'cancelled')).toEqual(['failure']);
});

test('a head that moved with no webhook posts nothing, and the new head is still reviewed', async () => {
  const gate = held();
  await app.addWorker({}, gate);
  const pull = await startSlow(gate, openPull(BROKEN_QUERY));
  pull.push({ 'queries/broken.sql': null, ...NO_SQL });
  gate.release();
  await until(() => pull.checkRuns[1]?.conclusion);
  expect(conclusions(pull)).toEqual(['cancelled', 'success']);
  expect(pull.reviews).toEqual([]);
});

test('a head that moves while posting is being retried gets no review', async () => {
  await app.addWorker();
  const pull = openPull(BROKEN_QUERY);
  github.intercept((op, repo) => {
    if (repo !== pull.repo || op !== 'pulls/create-review') return;
    pull.push({ 'queries/broken.sql': null });
    return { status: 502 };
  });
  await app.send(pullEvent(pull));
  await until(() => pull.checkRuns[0]?.conclusion);
  expect([pull.checkRuns[0]!.conclusion, github.calls(pull.repo, 'pulls/create-review').length]).toEqual([
    'cancelled',
    1,
  ]);
});

test('a push back to a commit that was reviewed before is reviewed again', async () => {
  await app.addWorker();
  const pull = openPull();
  const first = pull.head;
  for (const commit of [first, pull.repo.commit([first], {}), first]) {
    pull.forcePush(commit);
    await app.settle(pull, pullEvent(pull, 'reopened'));
  }
  expect(conclusions(pull)).toEqual(['success', 'success', 'success']);
});

test('writes whose answers are lost, and expired tokens, leave one run and one review', async () => {
  await app.addWorker();
  const pull = openPull(BROKEN_QUERY);
  for (const op of ['checks/create', 'pulls/create-review', 'checks/update'])
    github.fail(pull.repo, op, { status: 502, after: true });
  github.intercept(
    (op, repo) =>
      void (
        repo === pull.repo &&
        op === 'pulls/list-files' &&
        github.calls(repo, op).length === 0 &&
        github.expireTokens()
      ),
  );
  await app.settle(pull);
  expect(conclusions(pull)).toEqual(['failure']);
  expect([pull.reviews.length, pull.inline.length, pull.checkRuns[0]!.annotations.length]).toEqual([1, 1, 1]);
});

test('a long rate limit frees the worker, silences that installation alone, and keeps the report', async () => {
  const gate = held();
  await app.addWorker({ QUERYDOC_CONCURRENCY: '1' }, gate);
  const [limited, sibling, other] = [openPull(NO_SQL, 7), openPull(NO_SQL, 7), openPull(NO_SQL, 8)];
  limited.title = 'limited';
  github.intercept((op, repo) =>
    repo === limited.repo && op === 'checks/get' && !github.calls(repo, op).length ? secondaryLimit(600) : undefined,
  );
  await app.send(pullEvent(limited));
  await until(() => app.queues.slow.getDelayedCount());
  await app.send(pullEvent(sibling));
  expect((await app.settle(other)).conclusion).toBe('success');
  await until(() => app.queues.quick.getDelayedCount());
  expect(github.calls(sibling.repo)).toEqual([]);

  await app.queues.redis.del(app.queues.key('pause', 7));
  await app.queues.slow.promoteJobs();
  await app.settled(limited);
  expect(conclusions(limited)).toEqual(['success']);
  expect(gate.started.filter((title) => title === 'limited')).toHaveLength(1);
});

test('an internal failure is retried, kept, and ends the check as a failure without its details', async () => {
  let attempts = 0;
  await app.addWorker(
    {},
    { pipeline: () => Promise.reject(new Error(`attempt ${++attempts} on postgres://u:hunter2@clones`)) },
  );
  const pull = openPull();
  const event = pullEvent(pull);
  const run = await app.settle(pull, event);
  expect([attempts, run.conclusion, await app.queues.slow.getFailedCount()]).toEqual([5, 'failure', 1]);
  expect(run.output.summary).toContain(event.id);
  expect(run.output.summary).not.toContain('clones');
  expect(JSON.stringify(app.logs)).not.toContain('hunter2');
});

test('a file that GitHub failed to serve never passes for a missing one', async () => {
  const forgiving: Pipeline = async (source, options) => {
    await source.head.bytes('README.md').catch(() => null);
    return review(source, options);
  };
  await app.addWorker({}, { pipeline: forgiving });
  const pull = openPull();
  github.fail(pull.repo, 'git/get-blob', { status: 400 }, Infinity);
  expect((await app.settle(pull)).conclusion).toBe('failure');
});

test('a review past its time limit fails the check', async () => {
  const gate = held();
  await app.addWorker({ QUERYDOC_JOB_SECONDS: '1' }, gate);
  const pull = await startSlow(gate);
  await app.settled(pull);
  expect(pull.checkRuns).toMatchObject([
    { conclusion: 'failure', output: { summary: expect.stringContaining('within 1 s') } },
  ]);
});

test('a locked pull request still gets its check', async () => {
  await app.addWorker();
  const pull = Object.assign(openPull(BROKEN_QUERY), { locked: true });
  expect((await app.settle(pull)).output.summary).toContain('query_fails');
});

test('a stopping worker finishes within the grace period, and hands back after it', async () => {
  const [patient, hasty] = [held(), held()];
  const first = await app.addWorker({ QUERYDOC_GRACE_SECONDS: '100' }, patient);
  const finished = await startSlow(patient);
  const closing = first.close();
  patient.release();
  await closing;
  expect(conclusions(finished)).toEqual(['success']);

  const second = await app.addWorker({}, hasty);
  const handedBack = await startSlow(hasty);
  await second.close();
  expect(await app.queues.slow.getActiveCount()).toBe(0);
  await app.addWorker();
  await app.settled(handedBack);
  expect(conclusions(handedBack)).toEqual(['success']);
});

test.each([
  ['once is finished by another worker', 0, 'success'],
  ['too often has its check closed', 3, 'failure'],
])('a job whose worker was killed %s', async (_title, earlierKills, conclusion) => {
  const pull = openPull();
  await app.queues.slow.pause();
  const opener = await app.addWorker({}, { pace: { lockMs: 400, backoffMs: 10 } });
  await app.send(pullEvent(pull));
  await until(() => app.queues.slow.getPrioritizedCount());
  await opener.close();
  await app.queues.slow.resume();

  // What a kill leaves in Redis: an active job whose lock nobody renews.
  const killed = new Worker(SLOW_QUEUE, null, {
    connection: app.queues.redis,
    prefix: app.queues.prefix,
    lockDuration: 50,
  });
  const job = await killed.getNextJob('killed');
  await app.queues.redis.hset(app.queues.key(SLOW_QUEUE, job!.id!), 'stc', earlierKills);
  await killed.close(true);

  await app.addWorker({}, { pace: { lockMs: 2000, backoffMs: 10 } });
  await app.settled(pull);
  expect(conclusions(pull)).toEqual([conclusion]);
});

test('a busy installation starves neither another one nor a command', async () => {
  const gate = held();
  const worker = await app.addWorker({ QUERYDOC_CONCURRENCY: '1' }, gate);
  await startSlow(gate);
  const waiting = [1, 1, 1, 1, 2].map((installation) =>
    Object.assign(openPull(NO_SQL, installation), { title: `of ${installation}` }),
  );
  for (const pull of waiting) {
    await app.send(pullEvent(pull));
    await until(() => pull.checkRuns.length);
  }
  const comment = waiting[0]!.comment('author', '/querydoc help');
  await app.send(commentEvent(waiting[0]!, comment));
  await until(async () => comment.reactions.length && (await app.queues.slow.getPrioritizedCount()) === 5);
  expect(await worker.metrics.metrics()).toContain('querydoc_queue_jobs{queue="reviews",state="waiting"} 5');

  gate.release();
  for (const pull of waiting) await app.settled(pull);
  expect(gate.started.slice(0, 3)).toEqual(['slow', 'of 2', 'of 1']);
});

test('a GitHub without the optional operations still gets one run and one review', async () => {
  const missing = [
    'apps/get-authenticated',
    'checks/get',
    'checks/list-for-ref',
    'git/get-tree',
    'git/get-blob',
    'issues/list-comments',
  ];
  const restore = github.intercept((op) => (missing.includes(op) ? { status: 404 } : undefined));
  await app.addWorker();
  const pull = openPull(BROKEN_QUERY);
  await app.settle(pull);
  pull.push(NO_SQL);
  await app.settle(pull, pullEvent(pull, 'reopened'));
  restore();
  expect([conclusions(pull), pull.reviews.length, pull.inline.length]).toEqual([['failure', 'failure'], 1, 1]);
});

test('warm engines are reused within an installation and never across', async () => {
  const pool = new EnginePool(2);
  const borrow = (scope: string) => pool.lend((take) => take({ cloneUrl: testPostgresUrl(), scope }));
  const [first, other, again] = [await borrow('a'), await borrow('b'), await borrow('a')];
  await pool.close();
  expect([again === first, other === first]).toEqual([true, false]);
});

test('an unreachable clone server is our fault to retry, not a verdict to post', async () => {
  const cloneUrl = `postgres://postgres@127.0.0.1:${await freePort()}/postgres`;
  const error = await new EnginePool(1).lend((take) => take({ cloneUrl })).catch((thrown) => thrown);
  expect(error.message).toContain("Can't connect");
  expect(error).not.toBeInstanceOf(UserError);
});

test('jobs stored by version 1 can be read', () => {
  const jobs = JSON.parse(readFileSync(new URL('fixtures/jobs-v1.json', import.meta.url), 'utf8'));
  expect(jobs.map((job) => jobSchema.parse(job))).toEqual(jobs);
  expect(new Set(jobs.map(({ kind }) => kind)).size).toBe(jobSchema.options.length);
});

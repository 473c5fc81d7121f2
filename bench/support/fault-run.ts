import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { primaryLimit, secondaryLimit } from '../../test/support/github-stand-in/server.js';
import { pullEvent } from '../../test/support/github-stand-in/webhooks.js';
import { until } from '../../test/support/until.js';
import { isChecked, type Stack } from './app-stack.js';
import { openPulls } from './pull-mix.js';

const PATIENCE_MS = 3_600_000;
/** A worker sweeps once a minute. */
const SWEEP_MS = 75_000;

async function countClones(url: string) {
  const client = new pg.Client(url);
  await client.connect();
  const { rowCount } = await client.query(`SELECT FROM pg_database WHERE datname LIKE 'querydoc\\_clone\\_%'`);
  await client.end();
  return rowCount;
}

/** Reviews `count` pull requests on two workers while everything around them fails. */
export async function faultRun(stack: Stack, count: number) {
  const { github, redis, postgres } = stack;
  const pulls = openPulls(github, count, 5);
  const workers = [await stack.startWorker(), await stack.startWorker()];
  const faults = { 'workers killed': 0, 'Redis crashes': 0, 'PostgreSQL crashes': 0, '5xx': 0, 'rate limits': 0 };

  let calls = 0;
  const restore = github.intercept(() => {
    if (++calls % 500 === 0) github.expireTokens();
    if (calls % 97 === 0) return ++faults['rate limits'] % 4 ? secondaryLimit(1) : primaryLimit(5);
    // Every other one is carried out before its answer is lost.
    return calls % 19 === 0 ? { status: 502, after: ++faults['5xx'] % 2 === 0 } : undefined;
  });

  const crash = (name: 'Redis crashes' | 'PostgreSQL crashes', service: typeof redis) => async () => {
    faults[name]++;
    await service.kill();
    await sleep(2000);
    await service.restart();
  };
  const kill = async () => {
    const turn = faults['workers killed']++ % 2;
    await stack.stop(workers[turn]!, 'SIGKILL');
    workers[turn] = await stack.startWorker();
  };
  const round = [kill, crash('Redis crashes', redis), kill, crash('PostgreSQL crashes', postgres), kill];
  const blows = count >= 100 ? [...round, ...round] : round;

  // Webhooks keep ahead of the workers, and keep coming while Redis is down.
  const done = () => pulls.filter(isChecked).length;
  const sending = (async () => {
    for (const [i, pull] of pulls.entries()) {
      await until(() => i < done() + Math.max(count / 5, 8), PATIENCE_MS);
      const event = pullEvent(pull);
      await stack.send(event);
      if (i % 10 === 0) await stack.send(event);
    }
  })();
  for (const [i, blow] of blows.entries()) {
    await until(() => done() >= (count * (i + 1)) / (blows.length + 2), PATIENCE_MS);
    await blow();
  }
  await sending;
  await until(() => done() === count, PATIENCE_MS);
  restore();

  // Long enough for a killed worker's last job to be retried, and to show a duplicate if it makes one.
  await sleep(20_000);
  await until(async () => (await countClones(postgres.url)) === 0 || sleep(1000, false), SWEEP_MS).catch(() => {});
  const clonesLeft = await countClones(postgres.url);
  await Promise.all(workers.map((worker) => stack.stop(worker)));

  const hasTwins = (comments: { body?: string }[]) =>
    new Set(comments.map(({ body }) => body!.split('\n')[0])).size < comments.length;
  const isRight = ({ checkRuns: [run], reviews: [summary], conclusion, says }: (typeof pulls)[number]) =>
    run?.conclusion === conclusion && summary?.body.includes(says);
  for (const pull of pulls.filter((one) => !isRight(one))) console.error(pull.title, pull.checkRuns[0]?.output.summary);
  return {
    faults,
    oneCompletedRun: pulls.filter((pull) => isChecked(pull) && pull.checkRuns.length === 1).length,
    rightVerdict: pulls.filter(isRight).length,
    withDuplicates: pulls.filter(
      ({ reviews, inline, comments }) => reviews.length + comments.length > 1 || hasTwins(inline),
    ).length,
    clonesLeft,
  };
}

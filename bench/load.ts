// The App under load and faults, on a Redis, a PostgreSQL and a stand-in GitHub that it starts itself.
//   npm run build && npx tsx bench/load.ts [--only deliveries,redis,faults,pushes,throughput,warm] [--pulls 200]
import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { connectRedis, Queues } from '../src/workers/queue/queue.js';
import { deliver, pullEvent } from '../test/support/github-stand-in/webhooks.js';
import { SHOP, SIMPLER_JOIN } from '../test/support/shop.js';
import { until } from '../test/support/until.js';
import { isChecked, residentMegabytes, type Stack, startStack } from './support/app-stack.js';
import { faultRun } from './support/fault-run.js';
import { openPulls } from './support/pull-mix.js';

const { values: flags } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: 'string' },
    deliveries: { type: 'string', default: '1000' },
    pulls: { type: 'string', default: '200' },
    reviews: { type: 'string', default: '40' },
    runs: { type: 'string', default: '5' },
    engines: { type: 'string', default: 'postgres,pglite' },
    program: { type: 'string' },
  },
});

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1]!;
const ms = (value: number) => `${Math.round(value)} ms`;

async function timed<T>(work: () => Promise<T>): Promise<[T, number]> {
  const started = performance.now();
  return [await work(), performance.now() - started];
}

async function deliveries({ github, url, redis }: Stack) {
  const repo = github.repository(SHOP);
  const events = Array.from({ length: Number(flags.deliveries) }, () => pullEvent(repo.openPull({ 'README.md': '' })));
  const answers: [number, number][] = [];
  const waiting = events.values();
  const sender = async () => {
    for (const event of waiting) answers.push(await timed(() => deliver(url, event)));
  };
  await Promise.all(Array.from({ length: 50 }, sender));

  const queues = new Queues(connectRedis(redis.url, 'wait'), 'querydoc');
  const stored = await queues.quick.count();
  queues.redis.disconnect();
  const times = answers.map(([, time]) => time);
  const accepted = answers.filter(([status]) => status === 200).length;
  console.log(
    `${events.length} deliveries, 50 at a time: ${accepted} acknowledged, ${stored} stored, median ${ms(quantile(times, 0.5))}, p99 ${ms(quantile(times, 0.99))}`,
  );
}

async function redisDown({ github, url, redis, send }: Stack) {
  const event = () => pullEvent(github.repository(SHOP).openPull({}));
  await redis.kill();
  const [status, time] = await timed(() => deliver(url, event()));
  await redis.restart();
  const [, recovery] = await timed(() => send(event()));
  console.log(
    `Redis down: ${status} after ${ms(time)}; the same process stored again ${ms(recovery)} after Redis was back`,
  );

  const control = connectRedis(redis.url, 'wait');
  await control.call('CLIENT', 'PAUSE', '5000');
  control.disconnect();
  const [frozen, frozenTime] = await timed(() => deliver(url, event()));
  console.log(`Redis frozen: ${frozen} after ${ms(frozenTime)}`);
}

async function faults(stack: Stack) {
  const { faults, oneCompletedRun, rightVerdict, withDuplicates, clonesLeft } = await faultRun(
    stack,
    Number(flags.pulls),
  );
  console.log(
    `${flags.pulls} pull requests under faults (${Object.entries(faults)
      .map(([name, count]) => `${count} ${name}`)
      .join(', ')}):`,
  );
  console.log(
    `  ${oneCompletedRun} with one completed check run, ${rightVerdict} with the right verdict, ${withDuplicates} with a duplicate comment, ${clonesLeft} clones left`,
  );
}

async function pushes(stack: Stack) {
  await stack.startWorker();
  const pull = stack.github.repository(SHOP).openPull(SIMPLER_JOIN);
  await stack.send(pullEvent(pull));
  for (let push = 0; push < 10; push++) {
    await sleep(200);
    pull.push({ 'notes.txt': `${push}` });
    await stack.send(pullEvent(pull, 'synchronize'));
  }
  await until(() => isChecked(pull) && pull.checkRuns.at(-1)!.head_sha === pull.head.sha);
  await sleep(3000);
  const last = pull.reviews.filter(({ commit_id }) => commit_id === pull.head.sha).length;
  console.log(
    `Ten pushes, 200 ms apart: ${pull.reviews.length} review, ${last} of the last head; check runs: ${pull.checkRuns.map(({ conclusion }) => conclusion).join(', ')}`,
  );
}

async function throughput(stack: Stack) {
  for (const count of [1, 2]) {
    const workers = await Promise.all(Array.from({ length: count }, () => stack.startWorker()));
    await stack.review(openPulls(stack.github, 4 * count, 1));
    let peak = 0;
    const sampling = setInterval(() => (peak = Math.max(peak, residentMegabytes(workers))), 500);
    const before = stack.github.requests.length;
    const perMinute =
      Number(flags.reviews) / ((await stack.review(openPulls(stack.github, Number(flags.reviews), 1))) / 60_000);
    clearInterval(sampling);
    await Promise.all(workers.map((worker) => stack.stop(worker)));

    const calls = (stack.github.requests.length - before) / Number(flags.reviews);
    // Three pushes to each pull request, all with SQL, within ten working hours.
    const needed = (10_000 * 3) / 600;
    console.log(
      `${count} worker(s) and PostgreSQL on ${availableParallelism()} cores: ${perMinute.toFixed(1)} reviews a minute, workers' peak ${peak} MB, ${calls.toFixed(0)} API calls a review`,
    );
    console.log(
      `  10,000 pull requests a day (${needed} reviews a minute in working hours) need ${Math.ceil(needed / perMinute)} such host(s)`,
    );
  }
}

function checkoutWith(base: Record<string, string>, edits: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), 'querydoc-bench-'));
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=B', '-c', 'user.email=b@example.com', ...args], { cwd: folder });
  git('init', '-qb', 'main');
  for (const files of [base, edits]) {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), text);
    }
    git('add', '.');
    git('commit', '-qm', 'Change');
  }
  return folder;
}

/** The worker's time runs from the webhook to the completed check. The first run of each warms its caches. */
async function warm(stack: Stack) {
  const cwd = checkoutWith(SHOP, SIMPLER_JOIN);
  for (const engine of flags.engines.split(',')) {
    const worker = await stack.startWorker(engine);
    const args = [...stack.command, 'review', '--base', 'HEAD^', '--head', 'HEAD', ...stack.engineFlags(engine)];
    const cli = () =>
      new Promise((resolve, reject) =>
        execFile(process.execPath, args, { cwd, env: stack.env }, (error) => (error ? reject(error) : resolve(0))),
      );
    const pairs: number[][] = [];
    for (let run = 0; run <= Number(flags.runs); run++) {
      pairs.push([await stack.review([stack.github.repository(SHOP).openPull(SIMPLER_JOIN)]), (await timed(cli))[1]]);
    }
    await stack.stop(worker);
    const [inWorker, inCli] = [0, 1].map((side) =>
      quantile(
        pairs.slice(1).map((pair) => pair[side]!),
        0.5,
      ),
    );
    console.log(
      `One changed query on ${engine}: warm worker ${ms(inWorker!)}, CLI ${ms(inCli!)}, ratio ${(inWorker! / inCli!).toFixed(2)}`,
    );
  }
  rmSync(cwd, { recursive: true });
}

for (const [name, measure] of Object.entries({ deliveries, redis: redisDown, faults, pushes, throughput, warm })) {
  if (flags.only && !flags.only.split(',').includes(name)) continue;
  const stack = await startStack(flags.program);
  try {
    await measure(stack);
  } finally {
    await stack.close();
  }
}

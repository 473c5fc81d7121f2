import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Json, Pull } from '../../test/support/github-stand-in/model.js';
import { GitHubStandIn } from '../../test/support/github-stand-in/server.js';
import { deliver, pullEvent, type Webhook, WEBHOOK_SECRET } from '../../test/support/github-stand-in/webhooks.js';
import { freePort, startPostgres, startRedis } from '../../test/support/services.js';
import { until } from '../../test/support/until.js';
import { CLI } from './run-cli.js';

const SOURCE = [
  '--import',
  import.meta.resolve('tsx'),
  fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url)),
];

export type Stack = Awaited<ReturnType<typeof startStack>>;

/** The App as it is deployed, each part a process of its own on loopback. `program` is `source`, or a built main.js. */
export async function startStack(program = CLI) {
  const [github, redis, postgres] = await Promise.all([GitHubStandIn.start(), startRedis(), startPostgres()]);
  const home = mkdtempSync(join(tmpdir(), 'querydoc-bench-'));
  const port = await freePort();
  const env = {
    PATH: process.env.PATH,
    ...github.env,
    WEBHOOK_SECRET,
    REDIS_URL: redis.url,
    PORT: `${port}`,
    QUERYDOC_HOME: home,
  };
  const command = program === 'source' ? SOURCE : [program];
  const children = new Set<ChildProcess>();
  const logs: Json[] = [];
  process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));

  function start(args: string[], readyWhen: string) {
    const child = spawn(process.execPath, [...command, ...args], { env, stdio: ['ignore', 'pipe', 'inherit'] });
    children.add(child);
    return new Promise<ChildProcess>((resolve, reject) => {
      createInterface(child.stdout).on('line', (line) => {
        logs.push(JSON.parse(line));
        if (logs.at(-1)!.msg === readyWhen) resolve(child);
      });
      child.on('exit', (code) => {
        children.delete(child);
        reject(new Error(`querydoc ${args[0]} exited with ${code}`));
      });
    });
  }

  async function stop(child: ChildProcess, signal: NodeJS.Signals = 'SIGTERM') {
    if (children.has(child) && child.kill(signal)) await once(child, 'exit');
  }

  const url = `http://127.0.0.1:${port}`;
  await start(['app'], 'listening');
  await until(async () => (await fetch(`${url}/readyz`)).ok);

  /** Redelivers until the event is acknowledged. */
  async function send(event: Webhook) {
    while ((await deliver(url, event)) !== 200) await sleep(500);
  }

  const engineFlags = (engine: string) => (engine === 'postgres' ? ['--clone-url', postgres.url] : []);
  return {
    ...{ github, redis, postgres, url, env, command, logs, send, stop, engineFlags },
    startWorker: (engine = 'postgres') => start(['worker', ...engineFlags(engine)], 'working'),
    /** Milliseconds from the first webhook to the last completed check. */
    async review(pulls: Pull[]) {
      const started = performance.now();
      for (const pull of pulls) await send(pullEvent(pull));
      await until(() => pulls.every(isChecked), 3_600_000);
      return performance.now() - started;
    },
    async close() {
      await Promise.all([...children].map((child) => stop(child)));
      await Promise.all([github.close(), redis.stop(), postgres.stop()]);
      rmSync(home, { recursive: true, force: true });
    },
  };
}

export function isChecked({ checkRuns }: Pull) {
  return checkRuns.length > 0 && checkRuns.every(({ status }) => status === 'completed');
}

/** The resident memory of these processes and their children, in MB. */
export function residentMegabytes(roots: ChildProcess[]) {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,rss='], { encoding: 'utf8' }).trim().split('\n');
  const processes = table.map((line) => line.trim().split(/\s+/).map(Number));
  const family = new Set(roots.map(({ pid }) => pid));
  for (const pid of family) for (const [child, parent] of processes) if (parent === pid) family.add(child);
  return Math.round(processes.reduce((sum, [pid, , rss]) => sum + (family.has(pid) ? rss! : 0), 0) / 1024);
}

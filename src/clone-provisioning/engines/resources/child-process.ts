import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { maxMemoryBytes, memoryLimitError } from './engine-limits.js';
import type { SqlError } from '../../engine.js';

/** The last words of a child that is over its memory limit. Windows has no signal that could say so. */
const OVER_MEMORY = '[over the memory limit]';

// A thread of its own, because the engine may never give the main one back. It loads before the child's own code.
const WATCHDOG = `
import { Worker } from 'node:worker_threads';
const watch = \`setInterval(() => {
  if (process.ppid !== ${process.pid}) process.kill(process.pid, 'SIGKILL');
  if (process.memoryUsage.rss() <= \${process.env.MAX_BYTES}) return;
  try { require('node:fs').writeSync(2, '${OVER_MEMORY}'); } finally { process.kill(process.pid, 'SIGKILL'); }
}, 50)\`;
new Worker(watch, { eval: true, execArgv: [], stdout: true, stderr: true }).unref();`;

export interface Child {
  process: ChildProcessWithoutNullStreams;
  /** Resolves when it has ended: with the limit that ended it, if any, and the end of its standard error. */
  ended: Promise<{ limit: SqlError | null; stderr: string }>;
}

interface ChildOptions {
  args?: string[];
  nodeFlags?: string[];
  /** Adds a channel for `send` and `message`. */
  ipc?: boolean;
}

function entryArguments(entry: URL): string[] {
  const path = fileURLToPath(entry);
  if (!import.meta.url.endsWith('.ts')) return [path];
  const tsx = pathToFileURL(createRequire(import.meta.url).resolve('tsx'));
  return ['--import', tsx.href, path.replace(/\.js$/, '.ts')];
}

/** Starts an embedded engine's process. It has none of our environment, a memory limit, and never outlives us. */
export function startChild(entry: URL, { args = [], nodeFlags = [], ipc }: ChildOptions = {}): Child {
  const maxBytes = maxMemoryBytes();
  const watchdog = ['--import', `data:text/javascript,${encodeURIComponent(WATCHDOG)}`];
  const child = spawn(process.execPath, [...nodeFlags, ...watchdog, ...entryArguments(entry), ...args], {
    env: { TZ: 'UTC', MAX_BYTES: String(maxBytes) },
    stdio: ['pipe', 'pipe', 'pipe', ...(ipc ? ['ipc' as const] : [])],
    serialization: 'advanced',
  }) as ChildProcessWithoutNullStreams;
  let stderr = '';
  child.stdin.on('error', () => {});
  child.stderr.on('data', (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-2000)));
  const ended: Child['ended'] = new Promise((resolve) => {
    child.on('error', (error) => resolve({ limit: null, stderr: error.message }));
    child.on('close', () =>
      resolve({ limit: stderr.includes(OVER_MEMORY) ? memoryLimitError(maxBytes) : null, stderr }),
    );
  });
  return { process: child, ended };
}

import { setTimeout as sleep } from 'node:timers/promises';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const PATIENCE_MS = 10_000;

const cleanUps = new Set<() => Promise<void>>();

function unlisten(): void {
  for (const signal of SIGNALS) process.off(signal, handle);
}

function handle(signal: NodeJS.Signals): void {
  // A program with a handler of its own, such as a worker that finishes its jobs, closes its engines itself.
  if (process.listenerCount(signal) > 1) return;
  unlisten();
  const done = Promise.allSettled([...cleanUps].map((cleanUp) => cleanUp()));
  void Promise.race([done, sleep(PATIENCE_MS)]).then(() => process.kill(process.pid, signal));
}

/** Runs `cleanUp` before a signal ends the process. Gives the function that undoes this. */
export function onSignal(cleanUp: () => Promise<void>): () => void {
  // First in line, so that a handler added with `once` is still there to be counted.
  if (cleanUps.size === 0) for (const signal of SIGNALS) process.prependListener(signal, handle);
  cleanUps.add(cleanUp);
  return () => {
    cleanUps.delete(cleanUp);
    if (cleanUps.size === 0) unlisten();
  };
}

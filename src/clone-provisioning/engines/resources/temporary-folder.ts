import { createHash } from 'node:crypto';
import { lstatSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { onSignal } from './on-signal.js';

const HOST = createHash('sha256').update(hostname()).digest('hex').slice(0, 8);
const NAME = /^querydoc-(?:duckdb|cache)-(?:([0-9a-f]{8})-(\d+)-)?\w{6}$/;
const DAY_MS = 24 * 3_600_000;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

function isAbandoned(path: string, host: string | undefined, pid: number): boolean {
  const idleMs = Date.now() - lstatSync(path).mtimeMs;
  // A container that shares the folder has process ids of its own, so only age tells.
  if (host !== HOST) return idleMs > DAY_MS;
  return pid === process.pid ? idleMs > process.uptime() * 1000 : !isRunning(pid);
}

/** Deletes the temporary folders of processes that were killed. Those of other users stay. */
export function sweepTemporaryFolders(): void {
  const attempt = (work: () => void): void => {
    try {
      work();
    } catch {
      // It is not ours to read or delete, or another sweep was faster.
    }
  };
  attempt(() => {
    for (const name of readdirSync(tmpdir())) {
      const [match, path] = [NAME.exec(name), join(tmpdir(), name)];
      if (match) attempt(() => isAbandoned(path, match[1], Number(match[2])) && rmSync(path, { recursive: true }));
    }
  });
}

export interface TemporaryFolder {
  path: string;
  remove(): void;
}

/** A private folder for the user's rows. It goes on a signal too, and its name tells a sweep whose it is. */
export function temporaryFolder(purpose: 'duckdb' | 'cache'): TemporaryFolder {
  const path = mkdtempSync(join(tmpdir(), `querydoc-${purpose}-${HOST}-${process.pid}-`));
  const remove = (): void => {
    forget();
    rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  };
  const forget = onSignal(async () => remove());
  return { path, remove };
}

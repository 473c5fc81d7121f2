import { mkdir } from 'node:fs/promises';
import { homePath } from '../../schemas/home.js';

const MAX_WAIT_MS = 10_000;
const RETRY_MS = 50;
/** A holder renews the lock while it lives, so only a killed one's lock gets this old. */
const STALE_MS = 5_000;

async function acquire(waitMs: number): Promise<(() => Promise<void>) | null> {
  try {
    const { default: lockfile } = await import('proper-lockfile');
    await mkdir(homePath(), { recursive: true });
    return await lockfile.lock(homePath('timing'), {
      realpath: false,
      stale: STALE_MS,
      retries: { retries: Math.floor(waitMs / RETRY_MS), factor: 1, minTimeout: RETRY_MS },
      onCompromised: () => {},
    });
  } catch {
    return null;
  }
}

/**
 * Lets one timing at a time run on this host. The lock only lowers the noise, which is measured anyway, so the work
 * goes ahead without it after a bounded wait, or when the home folder can't be written.
 */
export async function withTimingLock<T>(deadline: number | undefined, work: () => Promise<T>): Promise<T> {
  const halfOfTimeLeft = ((deadline ?? Infinity) - Date.now()) / 2;
  const release = await acquire(Math.max(0, Math.min(MAX_WAIT_MS, halfOfTimeLeft)));
  try {
    return await work();
  } finally {
    await release?.().catch(() => {});
  }
}

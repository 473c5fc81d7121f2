import { setTimeout as sleep } from 'node:timers/promises';
import { isServerFault } from './request-errors.js';

const PAUSES_MS = [250, 750, 2000];

/**
 * Repeats `attempt` after a 5xx or a lost connection. A write that failed in this way may have been carried out,
 * so an attempt that adds something must first look whether it is already there.
 */
export async function retrying<T>(attempt: () => Promise<T>): Promise<T> {
  for (const pause of PAUSES_MS) {
    try {
      return await attempt();
    } catch (error) {
      if (!isServerFault(error) || isSpent(error)) throw error;
      await sleep(pause);
    }
  }
  return attempt().catch((error: unknown) => {
    throw isServerFault(error) ? Object.assign(error as object, { spent: true }) : error;
  });
}

// Calls nest, and their attempts must not multiply.
function isSpent(error: unknown): boolean {
  return Object.hasOwn(error as object, 'spent');
}

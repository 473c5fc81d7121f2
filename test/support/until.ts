import { setTimeout as sleep } from 'node:timers/promises';

/** Waits until `condition` gives something true, and gives that. */
export async function until<T>(condition: () => T | Promise<T>, limitMs = 90_000): Promise<NonNullable<T>> {
  for (const deadline = Date.now() + limitMs; Date.now() < deadline; await sleep(25)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for ${condition}`);
}

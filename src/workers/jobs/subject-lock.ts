import type { Redis } from 'ioredis';

const LEASE_MS = 15_000;
const RENEW_MS = 3000;
const RETRY_MS = 1000;

const TAKE = `local holder = redis.call('GET', KEYS[1])
  if holder and holder ~= ARGV[1] then return 0 end
  redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
  return 1`;
const RELEASE = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

/** Puts a job back without using up an attempt. */
export class TryLater extends Error {
  override readonly name = 'TryLater';

  constructor(readonly waitMs: number) {
    super(`Handed back for ${waitMs} ms.`);
  }
}

/**
 * Lets one job at a time work on a pull request, across all workers. `holder` is the job's id, so a killed job's
 * retry takes its own lock over. `use` gets a check to make before each write, since a lease can run out.
 */
export async function withLock<T>(
  redis: Redis,
  key: string,
  holder: string,
  use: (confirm: () => Promise<void>) => Promise<T>,
): Promise<T> {
  const confirm = async (): Promise<void> => {
    if (!(await redis.eval(TAKE, 1, key, holder, LEASE_MS))) throw new TryLater(RETRY_MS);
  };
  await confirm();
  const renewal = setInterval(() => confirm().catch(() => {}), RENEW_MS);
  try {
    return await use(confirm);
  } finally {
    clearInterval(renewal);
    await redis.eval(RELEASE, 1, key, holder);
  }
}

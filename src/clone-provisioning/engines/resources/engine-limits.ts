import { UserError } from '../../../schemas/user-error.js';
import { SqlError } from '../../engine.js';

export const DEFAULT_TIMEOUT_MS = 30_000;
export const MEGABYTE = 1024 * 1024;

/** Timers overflow past this and would fire at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

function megabytesFrom(variable: string, fallback: number): number {
  const text = process.env[variable];
  const megabytes = text ? Number(text) : fallback;
  if (!(megabytes > 0)) throw new UserError(`${variable} is not a size.`, `Set it to megabytes, such as ${fallback}.`);
  return megabytes * MEGABYTE;
}

export const maxCloneBytes = (): number => megabytesFrom('QUERYDOC_MAX_CLONE_MB', 8192);
export const maxMemoryBytes = (): number => megabytesFrom('QUERYDOC_MAX_MEMORY_MB', 2048);

const inMegabytes = (bytes: number): string => `${Math.round(bytes / MEGABYTE)} MB`;

export function timeLimitError(ms: number): SqlError {
  return new SqlError(`stopped at the time limit of ${Number((ms / 1000).toPrecision(3))} s`, 'timeout');
}

export function memoryLimitError(bytes: number): SqlError {
  return new SqlError(`stopped at the memory limit of ${inMegabytes(bytes)}`, 'memory_limit');
}

export function sizeLimitError(bytes: number): SqlError {
  return new SqlError(`stopped at the clone's size limit of ${inMegabytes(bytes)}`, 'size_limit');
}

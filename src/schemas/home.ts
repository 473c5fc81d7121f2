import { homedir } from 'node:os';
import { join } from 'node:path';

/** A path under the folder that holds state and caches. Nothing is created. */
export function homePath(...parts: string[]): string {
  const { QUERYDOC_HOME, XDG_CACHE_HOME } = process.env;
  return join(QUERYDOC_HOME || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'querydoc'), ...parts);
}

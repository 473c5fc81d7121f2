import { execFile } from 'node:child_process';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { DiskCache } from '../../../resources/disk-cache.js';
import type { InstalledPostgres } from './installed-postgres.js';

/** How the server's programs are started: in its own folder, and never as root. */
export interface ServerProcess {
  cwd: string;
  env: NodeJS.ProcessEnv;
  uid?: number;
  gid?: number;
}

export const DATA_FOLDER = 'data';
/** The first sorts as PGlite does and knows the case of every letter, but not every system has it. */
const LOCALES = ['C.UTF-8', 'C'];
const INITDB = ['-D', DATA_FOLDER, '-U', 'postgres', '-E', 'UTF8', '--no-sync', '--wal-segsize=1'];

const run = promisify(execFile);

async function initdb(bin: string, options: ServerProcess): Promise<void> {
  const inLocale = (locale = ''): Promise<unknown> =>
    run(join(bin, 'initdb'), [...INITDB, `--locale=${locale}`], options);
  await inLocale(LOCALES[0]).catch(() => inLocale(LOCALES[1]));
}

/** Fills the data folder with a cluster that has no password yet. Unpacking a stored one is quicker than `initdb`. */
export async function newCluster({ bin, version }: InstalledPostgres, options: ServerProcess): Promise<void> {
  const cache = new DiskCache('clusters');
  const key = JSON.stringify([bin, version, options.uid ?? process.getuid?.(), INITDB]);
  const tar = (...args: string[]): Promise<unknown> => run('tar', args, { cwd: options.cwd });
  try {
    if (cache.touch(key) && (await tar('-xf', cache.pathOf(key)).catch(() => null))) return;
    await rm(join(options.cwd, DATA_FOLDER), { recursive: true, force: true });
    await initdb(bin, options);
    await cache.store(key, async (path) => void (await tar('-cf', path, DATA_FOLDER))).catch(() => {});
  } finally {
    cache.close();
  }
}

import { execFile } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';

export const OLDEST_MAJOR = 12;

export interface InstalledPostgres {
  /** The folder of `initdb` and `postgres`. */
  bin: string;
  /** Such as `15.18`. */
  version: string;
}

export const HOW_TO_GET_A_SERVER =
  'Install PostgreSQL (`apt-get install postgresql` or `brew install postgresql`), or pass --clone-url.';

/** Packages keep the server's programs off the PATH, in a folder for each version. */
const PACKAGED: [parent: string, prefix: string][] = [
  ['/usr/lib/postgresql', ''],
  ['/usr', 'pgsql-'],
  ['/opt/homebrew/opt', 'postgresql'],
  ['/usr/local/opt', 'postgresql'],
  ['/Applications/Postgres.app/Contents/Versions', ''],
];

function packagedFolders([parent, prefix]: [string, string]): string[] {
  return (existsSync(parent) ? readdirSync(parent) : [])
    .filter((name) => name.startsWith(prefix))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(parent, name, 'bin'));
}

/** The one that QUERYDOC_POSTGRES_BIN names, or else the one on the PATH, or else the newest that a package put here. */
export async function findInstalledPostgres(): Promise<InstalledPostgres | null> {
  const { QUERYDOC_POSTGRES_BIN: named, PATH = '' } = process.env;
  for (const folder of named ? [named] : [...PATH.split(delimiter), ...PACKAGED.flatMap(packagedFolders)]) {
    if (!folder || !existsSync(join(folder, 'initdb'))) continue;
    const bin = dirname(realpathSync(join(folder, 'initdb')));
    const printed = await promisify(execFile)(join(bin, 'postgres'), ['--version']).catch(() => null);
    const version = /\d+(\.\d+)?/.exec(printed?.stdout ?? '')?.[0];
    if (version && parseInt(version) >= OLDEST_MAJOR) return { bin, version };
  }
  return null;
}

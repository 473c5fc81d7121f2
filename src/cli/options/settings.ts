import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import type { EngineOptions } from '../../clone-provisioning/engine.js';
import type { FileTree } from '../../extract/change-source.js';
import { diskTree } from '../../extract/disk-tree.js';
import { readConfig, withOverrides } from '../../review/config/read-config.js';
import type { Config } from '../../schemas/config.js';
import { UserError } from '../../schemas/user-error.js';
import type { Flags } from './command.js';
import { readUserFile } from './read-file.js';

/** The top of the repository that holds the current folder, or null outside one. */
export function repositoryRoot(folder = process.cwd()): string | null {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? null : repositoryRoot(dirname(folder));
}

/** `path` as it is written from `root`, or null when it lies outside. */
export function pathWithin(root: string, path: string): string | null {
  const inner = relative(root, resolve(path));
  return inner.split(sep)[0] === '..' || isAbsolute(inner) ? null : inner.replaceAll(sep, '/') || '.';
}

export function engineOptions(flags: Flags): EngineOptions {
  const { engine, cloneUrl, sourceUrl, allowProductionClone, timeout } = flags;
  if (timeout === 0)
    throw new UserError('--timeout must be more than zero.', 'A statement always runs under a time limit.');
  return {
    engine,
    cloneUrl: cloneUrl || undefined,
    sourceUrl: sourceUrl || undefined,
    allowProductionClone,
    timeoutMs: timeout && timeout * 1000,
  };
}

/** The flags that stand for config keys. */
export function overridesOf({ engine, transaction, mode }: Flags): Config {
  return { engine, transaction, mode };
}

export async function namedConfig(flags: Flags): Promise<Config | undefined> {
  if (flags.config === undefined) return undefined;
  return (await import('../../schemas/parse-config.js')).parseConfig(
    await readUserFile(flags.config),
    flags.config,
    true,
  );
}

/** The config of the working tree with the flags laid over it. Its paths come back absolute. */
export async function loadConfig(flags: Flags): Promise<Config> {
  const root = repositoryRoot() ?? process.cwd();
  const config = (await namedConfig(flags)) ?? (await readConfig(diskTree(root)));
  const place = (key: 'schema' | 'data' | 'stats'): string | undefined => {
    const [given, configured] = [flags[key], config[key]];
    if (given !== undefined || configured === undefined) return given && resolve(given);
    return flags.config === undefined ? insideOnly(root, configured, key) : resolve(root, configured);
  };
  return withOverrides(config, {
    ...overridesOf(flags),
    schema: place('schema'),
    data: place('data'),
    stats: place('stats'),
  });
}

/** A repository's config may be anyone's, so a link in it must not lead to this machine's other files. */
function insideOnly(root: string, path: string, key: string): string {
  const full = resolve(root, path);
  if (!existsSync(full) || pathWithin(realpathSync(root), realpathSync(full)) !== null) return full;
  throw new UserError(
    `The config's \`${key}\` leads outside the repository through a link.`,
    `Name it with --${key} instead.`,
  );
}

/** A tree that holds the schema at `path`. Without a path, the repository to detect one in, if there is one. */
export function schemaOnDisk(path: string | undefined): { tree: FileTree; path?: string } | undefined {
  const root = repositoryRoot();
  if (path === undefined) return root === null ? undefined : { tree: diskTree(root) };
  if (!existsSync(path)) {
    throw new UserError(
      `There is no schema at ${path}.`,
      'Point --schema at a file of CREATE statements, a plain pg_dump or a folder of migrations.',
    );
  }
  const real = realpathSync(path);
  const inner = root && pathWithin(realpathSync(root), real);
  if (root && inner) return { tree: diskTree(root), path: inner };
  const around = diskTree(dirname(real));
  const name = basename(real);
  // Its neighbours are not listed: the folder around it may be as large as a home folder.
  const list = async (): Promise<string[]> =>
    statSync(real).isDirectory() ? (await diskTree(real).list()).map((file) => `${name}/${file}`) : [name];
  return { tree: { list, bytes: (file) => around.bytes(file) }, path: name };
}

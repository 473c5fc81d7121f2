import { posix } from 'node:path';
import { DEFAULT_DIALECT } from '../../sql/dialect.js';
import { dialectNamed } from '../scripts/dialects.js';
import { relativeTo, type Repository } from '../scripts/repository.js';
import { flywayName, flywayOrder, flywaySettings } from '../tools/flyway.js';

const LOCATION = /^_?((db|sql|flyway)[-_.]?)?migrat(e|ions?)$/i;
const PARENT = /^(sql|db|database|flyway|schema)$/i;
/** What only some environments add to their locations. */
const OPTIONAL = /^(dev|develop(ment)?|local|staging|demo|samples?|seeds?)([-_]?data)?$/i;

type Sets = Map<string, string[]>;

export function isFlywayFile(path: string): boolean {
  return posix.basename(path).includes('__') && flywayName(path) !== null;
}

function grouped(files: string[], keyOf: (file: string) => string): Sets {
  const groups: Sets = new Map();
  for (const file of files) groups.set(keyOf(file), [...(groups.get(keyOf(file)) ?? []), file]);
  return groups;
}

function outermost(file: string): string {
  const parts = posix.dirname(file).split('/');
  const at = parts.findLastIndex((part) => LOCATION.test(part));
  const top = at >= 0 ? at : parts.findLastIndex((part) => PARENT.test(part));
  return (top >= 0 ? parts.slice(0, top + 1) : parts).join('/');
}

/** Folders that each start from the same version are for several databases, since Flyway refuses a version twice. */
function startAlike(sets: string[][]): boolean {
  const firsts = sets.flatMap((files) => {
    const versioned = files.flatMap((file) => flywayName(file) ?? []).filter(({ prefix }) => prefix === 'V');
    return versioned.sort(flywayOrder).slice(0, 1);
  });
  return firsts.some((first, at) => firsts.slice(0, at).some((other) => flywayOrder(first, other) === 0));
}

function setsUnder(root: string, files: string[]): [string, string[]][] {
  const subfolder = (file: string): string => posix.join(root, relativeTo(root, file).replace(/(^[^/]*$|\/.*)/, ''));
  const folders = [...grouped(files, subfolder)];
  const isApart = ([folder]: [string, string[]]): boolean =>
    folder !== root &&
    (OPTIONAL.test(posix.basename(folder)) ||
      (dialectNamed(posix.basename(folder)) ?? DEFAULT_DIALECT) !== DEFAULT_DIALECT);
  const each = (some: typeof folders): typeof folders =>
    some.flatMap(([folder, own]) => (folder === root ? [[folder, own]] : setsUnder(folder, own)));
  const ours = folders.filter((folder) => !isApart(folder));
  const [only] = ours;
  if (!only || startAlike(ours.map(([, own]) => own)) || (ours.length === 1 && dialectNamed(posix.basename(only[0]))))
    return each(folders);
  return [[root, ours.flatMap(([, own]) => own)], ...each(folders.filter(isApart))];
}

/** Flyway's files by the location that holds them. It looks through all the folders under one. */
export function flywayLocations(files: string[]): [string, string[]][] {
  return [...grouped(files, outermost)].flatMap(([root, own]) => setsUnder(root, own));
}

/** Makes one set of the locations that a setting lists together. */
export async function joinLocations(repository: Repository, folders: Sets): Promise<Sets> {
  const roots = [...folders].filter(([, files]) => files.some(isFlywayFile)).map(([root]) => root);
  if (!roots[0] || roots.length < 2) return folders;
  const joined = new Map(folders);
  const settings = await flywaySettings(repository, roots[0]);
  const [list = ''] = /locations\b.*(\n\s*(-\s|<location>|["']).*)*/i.exec(settings) ?? [];
  const listed = (list.replaceAll('{vendor}', 'postgresql').match(/[\w./-]+/g) ?? []).flatMap((location) =>
    roots.filter((root) => `/${root}`.endsWith(`/${location.replace(/^\.?\/|\/$/g, '')}`)),
  );
  const [first, ...others] = new Set(listed);
  const sets = [...new Set(listed)].map((root) => folders.get(root) ?? []);
  if (!first || startAlike(sets)) return folders;
  for (const root of others) joined.delete(root);
  return joined.set(first, sets.flat());
}

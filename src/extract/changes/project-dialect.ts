import { posix } from 'node:path';
import type { DialectName } from '../../sql/dialect.js';
import type { FileTree } from '../change-source.js';
import { driversIn, DIALECTS, SIGNS } from '../../sql/dialects/recognise.js';
import { readText } from '../read-text.js';

const MANIFESTS: [source: RegExp, names: string[]][] = [
  [/\.[cm]?[jt]sx?$/, ['package.json']],
  [/\.py$/, ['pyproject.toml', 'requirements.txt']],
  [/\.go$/, ['go.mod']],
  [/\.(java|kts?)$/, ['pom.xml', 'build.gradle', 'build.gradle.kts']],
  [/\.rb$/, ['Gemfile']],
  [/\.rs$/, ['Cargo.toml']],
  [/\.php$/, ['composer.json']],
];
const NOT_A_DEPENDENCY = /.*\/\/ indirect$|^\s*#.*|^\s*"?description"?\s*[:=].*/gm;

const known = new WeakMap<FileTree, Map<string, Promise<DialectName[]>>>();

function driversOf(tree: FileTree, manifest: string): Promise<DialectName[]> {
  const cache = known.get(tree) ?? new Map<string, Promise<DialectName[]>>();
  const drivers =
    cache.get(manifest) ??
    readText(tree, manifest).then((text) => driversIn(text?.replace(NOT_A_DEPENDENCY, '') ?? ''));
  known.set(tree, cache.set(manifest, drivers));
  return drivers;
}

/** The one database that the nearest list of dependencies has a driver for. */
export async function projectDialect(tree: FileTree, path: string): Promise<DialectName | undefined> {
  const [, names] = MANIFESTS.find(([source]) => source.test(path)) ?? [];
  for (let folder = path; names && folder !== posix.dirname(folder);) {
    folder = posix.dirname(folder);
    const drivers = await Promise.all(names.map((name) => driversOf(tree, posix.join(folder, name))));
    const main = DIALECTS.filter((dialect) => SIGNS[dialect].isMainDatabase && drivers.flat().includes(dialect));
    if (main.length > 0) return main.length === 1 ? main[0] : undefined;
  }
  return undefined;
}

import { posix } from 'node:path';
import type { SchemaGap, Script } from '../../project/schema-project.js';
import { folderOf, isWithin, sharedDepth, type Repository } from '../../scripts/repository.js';
import { isForUs, readChangeSet } from './change-set.js';
import { readChangelog, type Entry } from './changelog.js';

export interface Changelog {
  scripts: Script[];
  gaps: SchemaGap[];
  /** Every file that it leads to, those for other databases too. */
  files: Set<string>;
  properties: Map<string, string>;
}

const INCLUDED = /\.(sql|xml|ya?ml|json)$/i;

/** A path is looked for along a search path that we don't see, so the nearest file or folder that ends with it is taken. */
function locate(
  { paths }: Repository,
  from: string,
  { file, path, relativetochangelogfile }: Entry['attributes'],
): string[] {
  const written = posix.normalize((file ?? path ?? '').replace(/^classpath\*?:/, '')).replace(/^\/|\/$/g, '');
  const beside = posix.join(folderOf(from), written);
  const endsOf = (one: string): string[] => {
    const at = `/${one}/`.lastIndexOf(`/${written}/`);
    return at < 0 ? [] : [one.slice(0, at + written.length)];
  };
  const [place] =
    relativetochangelogfile === 'true'
      ? [beside]
      : paths.flatMap(endsOf).sort((a, b) => sharedDepth(b, from) - sharedDepth(a, from));
  return place === undefined ? [] : paths.filter((one) => isWithin(one, place)).sort();
}

/** What Liquibase runs on PostgreSQL when it starts from these files, in its order. */
export async function followChangelog(repository: Repository, masters: string[]): Promise<Changelog> {
  const log: Changelog = { scripts: [], gaps: [], files: new Set(), properties: new Map() };
  const followed = new Set<string>();
  async function follow(file: string, runs: boolean): Promise<void> {
    if (followed.has(file)) return;
    followed.add(file);
    log.files.add(file);
    const text = await repository.read(file);
    const asChangeSet = (): Entry[] => {
      const sql = { name: 'sql', attributes: {}, children: [], text, line: 1 };
      return /sql$/i.test(file)
        ? [{ ...sql, name: 'changeSet', attributes: { id: 'raw', author: 'includeAll' }, children: [sql] }]
        : [];
    };
    const root = await readChangelog(file, text);
    // Moving a whole project leaves its paths as they were.
    const logicalPath = root?.attributes.logicalfilepath ?? file.replace(/^.*\/resources\//, '');
    const read = async (attributes: Entry['attributes']): Promise<{ file: string; sql: string } | null> => {
      const [found] = locate(repository, file, attributes);
      return found === undefined ? null : { file: found, sql: await repository.read(found) };
    };
    const named = ({ name, attributes, children }: Entry): string[] =>
      name === 'sqlFile' ? locate(repository, file, attributes) : children.flatMap(named);
    for (const entry of root?.children ?? asChangeSet()) {
      const { name, attributes } = entry;
      const isRun = runs && isForUs(entry);
      for (const path of named(entry)) log.files.add(path);
      if (/^include(All)?$/i.test(name)) {
        const included = locate(repository, file, attributes).filter(
          (path) => INCLUDED.test(path) && path.endsWith(attributes.endswithfilter ?? ''),
        );
        await repository.readAll(included);
        for (const path of included) await follow(path, isRun);
      } else if (name === 'property' && isRun && attributes.name && !log.properties.has(attributes.name)) {
        log.properties.set(attributes.name, attributes.value ?? '');
      } else if (name === 'changeSet' && isRun) {
        const { scripts, gaps } = await readChangeSet(entry, { file, logicalPath, read });
        log.scripts.push(...scripts);
        log.gaps.push(...gaps);
      }
    }
  }
  for (const master of masters) await follow(master, true);
  const filled = (sql: string): string =>
    sql.replace(/\$\{([^}]+)\}/g, (marker, name: string) => log.properties.get(name) ?? marker);
  return { ...log, scripts: log.scripts.map((script) => ({ ...script, sql: filled(script.sql) })) };
}

import { posix } from 'node:path';
import type { FileTree } from '../../extract/change-source.js';
import { readText } from '../../extract/read-text.js';
import { foldersOf, inProject, readProjectFile, readYaml } from './find-projects.js';

type Yaml = Record<string, unknown>;

export interface SourceTable {
  /** Its name in the warehouse. */
  identifier: string;
  /** Null unless the YAML gives every listed column a `data_type`. */
  columns: { name: string; type: string }[] | null;
}

/** A dbt project at one revision. Models and seeds are known by name, as in `ref`. */
export interface Project {
  name: string;
  tree: FileTree;
  variables: Yaml;
  /** Whether its committed profile says DuckDB. If not, SQL that DuckDB refuses may well be right. */
  runsOnDuckDb: boolean;
  usesPackages: boolean;
  models: Map<string, { file: string; text: string }>;
  seeds: Map<string, { file: string; columnTypes: Yaml }>;
  /** By `source.table`. */
  sources: Map<string, SourceTable>;
  macros: Map<string, string>;
  /** What `ref` may name and we can't build: Python models and snapshots. */
  others: Set<string>;
}

const MACRO_EDGE = /\{%[-+]?\s*(?:macro\s+(\w+)|endmacro\s*[-+]?%\})/g;
const SNAPSHOT = /\{%[-+]?\s*snapshot\s+(\w+)/g;

const map = (value: unknown): Yaml => (typeof value === 'object' && value !== null ? (value as Yaml) : {});
const maps = (value: unknown): Yaml[] => (Array.isArray(value) ? value.map(map) : []);
const stemOf = (path: string): string => posix.parse(path).name;

/** Each macro is parsed only when it is called, so that one which we can't read does not hide the others. */
function macrosIn(text: string): [string, string][] {
  const edges = [...text.matchAll(MACRO_EDGE)];
  return edges.flatMap((edge, i): [string, string][] => {
    const end = edges[i + 1];
    return edge[1] && end && !end[1] ? [[edge[1], text.slice(edge.index, end.index + end[0].length)]] : [];
  });
}

/** A setting of `dbt_project.yml` for one file. The deepest folder that has it decides. */
function settingFor(section: unknown, steps: string[], name: string): unknown {
  const own = map(section)[`+${name}`] ?? map(section)[name];
  const [step, ...rest] = steps;
  return (step === undefined ? undefined : settingFor(map(section)[step], rest, name)) ?? own;
}

function sourcesIn(document: Yaml): [string, SourceTable][] {
  return maps(document.sources).flatMap((source) =>
    maps(source.tables).map((table): [string, SourceTable] => {
      const columns = maps(table.columns).map(({ name, data_type }) => ({
        name: String(name),
        type: String(data_type ?? ''),
      }));
      const isTyped = columns.length > 0 && columns.every(({ type }) => type);
      return [
        `${source.name}.${table.name}`,
        { identifier: String(table.identifier ?? table.name), columns: isTyped ? columns : null },
      ];
    }),
  );
}

const DUCKDB_ADAPTER = 'duckdb';

async function runsOnDuckDb(tree: FileTree, paths: string[], profileName: unknown): Promise<boolean> {
  for (const path of paths.filter((one) => posix.basename(one) === 'profiles.yml')) {
    const profile = map((await readYaml((await readText(tree, path)) ?? ''))[String(profileName)]);
    const outputs = Object.values(map(profile.outputs));
    if (outputs.length > 0) return outputs.every((output) => map(output).type === DUCKDB_ADAPTER);
  }
  return false;
}

/** A revision with no project reads as an empty one. */
export async function readProject(tree: FileTree, root: string): Promise<Project> {
  const settings = (await readProjectFile(tree, root)) ?? {};
  const [paths, name] = [await tree.list(), String(settings.name ?? '')];
  const text = async (path: string): Promise<string> => (await readText(tree, path)) ?? '';
  const under = (kind: Parameters<typeof foldersOf>[2], ending: RegExp): { file: string; steps: string[] }[] =>
    foldersOf(root, settings, kind).flatMap((folder) =>
      paths
        .filter((file) => file.startsWith(folder) && ending.test(file))
        .map((file) => ({ file, steps: [name, ...file.slice(folder.length).replace(ending, '').split('/')] })),
    );
  const project: Project = {
    name,
    tree,
    variables: { ...map(settings.vars), ...map(map(settings.vars)[name]) },
    runsOnDuckDb: await runsOnDuckDb(tree, paths, settings.profile),
    usesPackages: ['packages.yml', 'dependencies.yml'].some((file) => paths.includes(inProject(root, file))),
    models: new Map(),
    seeds: new Map(),
    sources: new Map(),
    macros: new Map(),
    others: new Set(under('models', /\.py$/i).map(({ file }) => stemOf(file))),
  };
  const documents: Yaml[] = [];
  for (const kind of ['models', 'seeds', 'snapshots'] as const)
    for (const { file } of under(kind, /\.ya?ml$/i)) documents.push(await readYaml(await text(file)));
  for (const [key, table] of documents.flatMap(sourcesIn)) project.sources.set(key, table);
  const versioned = documents.flatMap(({ models }) => maps(models).filter(({ versions }) => versions));
  for (const other of [...versioned, ...documents.flatMap(({ snapshots }) => maps(snapshots))])
    project.others.add(String(other.name));
  for (const { file } of under('snapshots', /\.sql$/i))
    for (const [, snapshot = ''] of (await text(file)).matchAll(SNAPSHOT)) project.others.add(snapshot);
  for (const { file } of under('macros', /\.sql$/i))
    for (const [key, macro] of macrosIn(await text(file))) project.macros.set(key, macro);
  for (const { file, steps } of under('models', /\.sql$/i))
    if (settingFor(settings.models, steps, 'enabled') !== false)
      project.models.set(stemOf(file), { file, text: await text(file) });
  for (const { file, steps } of under('seeds', /\.csv$/i)) {
    const described = documents.flatMap(({ seeds }) => maps(seeds)).find((seed) => seed.name === stemOf(file));
    const columnTypes = {
      ...map(settingFor(settings.seeds, steps, 'column_types')),
      ...map(map(described?.config).column_types),
    };
    project.seeds.set(stemOf(file), { file, columnTypes });
  }
  return project;
}

import { posix } from 'node:path';
import type { FileTree } from '../../extract/change-source.js';
import { readText } from '../../extract/read-text.js';
import { map, readYaml, type Yaml } from './yaml.js';

export interface DbtProject {
  /** The folder of `dbt_project.yml`; empty at the top of the repository. */
  root: string;
  settings: Yaml;
  /** Whether dbt reads this file. SQL beside a project, such as migrations, is not its own. */
  owns(path: string): boolean;
}

const PROJECT_FILE = 'dbt_project.yml';
const INSTALLED = /(^|\/)(dbt_packages|dbt_modules|node_modules|site-packages)\//;

/** Each setting that names folders, with its older name and its default. */
const FOLDER_SETTINGS = {
  models: ['model-paths', 'source-paths', 'models'],
  seeds: ['seed-paths', 'data-paths', 'seeds'],
  macros: ['macro-paths', '', 'macros'],
  snapshots: ['snapshot-paths', '', 'snapshots'],
  analyses: ['analysis-paths', '', 'analyses'],
  tests: ['test-paths', '', 'tests'],
  packages: ['packages-install-path', 'modules-path', 'dbt_packages'],
  target: ['target-path', '', 'target'],
} as const;

export function inProject(root: string, path: string): string {
  return root ? `${root}/${path}` : path;
}

/** The project's `dbt_project.yml`: null when there is none, and empty when it can't be read. */
export async function readProjectFile(tree: FileTree, root: string): Promise<Yaml | null> {
  const text = await readText(tree, inProject(root, PROJECT_FILE));
  return text === null ? null : readYaml(text);
}

/** The adapter of the project's profile in a committed `profiles.yml`: that of its production target, if it names one. */
export async function adapterOf(tree: FileTree, { profile: name }: Yaml): Promise<string | null> {
  for (const path of (await tree.list()).filter((one) => /(^|\/)profiles\.ya?ml$/.test(one))) {
    const profile = map((await readYaml((await readText(tree, path)) ?? ''))[String(name)]);
    const outputs = map(profile.outputs);
    const { type } = map(outputs.prod ?? outputs[String(profile.target)] ?? Object.values(outputs)[0]);
    if (typeof type === 'string') return type;
  }
  return null;
}

/** The file of the repository that a source of dbt-duckdb reads, when it is read as it is. */
export function externalFile(location: string, root: string, paths: string[]): string | undefined {
  const path = posix.join(root, location.replace(/^(read_\w+\()?'([^']*)'\)?$/, '$2'));
  return /\.(csv|tsv|parquet)(\.gz)?$/i.test(path) && paths.includes(path) ? path : undefined;
}

/** The folders of one kind, from the top of the repository and ending in `/`. */
export function foldersOf(root: string, settings: Yaml, kind: keyof typeof FOLDER_SETTINGS): string[] {
  const [name, olderName, usual] = FOLDER_SETTINGS[kind];
  const folders = [settings[name] ?? settings[olderName] ?? usual].flat();
  return folders.map((folder) => inProject(root, `${String(folder).replace(/\/+$/, '')}/`.replace(/^\.\//, '')));
}

export async function findDbtProjects(tree: FileTree): Promise<DbtProject[]> {
  const files = (await tree.list()).filter((path) => `/${path}`.endsWith(`/${PROJECT_FILE}`) && !INSTALLED.test(path));
  const projects: DbtProject[] = [];
  for (const file of files) {
    const root = file.slice(0, -PROJECT_FILE.length).replace(/\/$/, '');
    const settings = (await readProjectFile(tree, root)) ?? {};
    const kinds = Object.keys(FOLDER_SETTINGS) as (keyof typeof FOLDER_SETTINGS)[];
    const folders = kinds.flatMap((kind) => foldersOf(root, settings, kind));
    const own = [PROJECT_FILE, 'packages.yml', 'package-lock.yml', 'dependencies.yml'].map((name) =>
      inProject(root, name),
    );
    projects.push({
      root,
      settings,
      owns: (path) => own.includes(path) || folders.some((folder) => path.startsWith(folder)),
    });
  }
  return projects;
}

import type { FileTree } from '../../extract/change-source.js';
import { readText } from '../../extract/read-text.js';

export interface DbtProject {
  /** The folder of `dbt_project.yml`; empty at the top of the repository. */
  root: string;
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
export async function readProjectFile(tree: FileTree, root: string): Promise<Record<string, unknown> | null> {
  const text = await readText(tree, inProject(root, PROJECT_FILE));
  return text === null ? null : readYaml(text);
}

/** A YAML document's top-level map; empty when it has none. */
export async function readYaml(text: string): Promise<Record<string, unknown>> {
  const { parse } = await import('yaml');
  try {
    return { ...parse(text, { merge: true, uniqueKeys: false, logLevel: 'error' }) };
  } catch {
    return {};
  }
}

/** The folders of one kind, from the top of the repository and ending in `/`. */
export function foldersOf(
  root: string,
  settings: Record<string, unknown>,
  kind: keyof typeof FOLDER_SETTINGS,
): string[] {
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
    projects.push({ root, owns: (path) => path === file || folders.some((folder) => path.startsWith(folder)) });
  }
  return projects;
}

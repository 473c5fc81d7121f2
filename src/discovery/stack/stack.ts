import { posix } from 'node:path';
import { folderOf, isWithin, type Repository } from '../scripts/repository.js';

/** A step of a GitHub workflow. */
export interface WorkflowStep {
  uses?: string;
  with?: Record<string, string>;
  run?: string;
}

/** One application, and the commands that would let a review run it. */
export interface Stack {
  folder: string;
  package_manager: string;
  /** `dbt` for a dbt project. */
  orm: string;
  test_runner: string | null;
  /** Each runs at the top of the repository. */
  commands: { setup?: string; migrate?: string; run?: string; compile?: string };
  /** They install what the commands need on a runner. */
  steps: WorkflowStep[];
  /** What is left for the user to do or know. */
  notes: string[];
}

export interface FoundStack extends Stack {
  /** The text in which a PostgreSQL driver would be named; null when it needs none. */
  dependencies: string | null;
  /** The framework, or the commands, take the clone's address from the environment with no help. */
  findsClone?: boolean;
}

export interface StackFinder {
  /** The names of the files that mark a project. */
  manifest: RegExp;
  /** Null when the project has no ORM. */
  find(project: Project): Promise<FoundStack | null>;
}

export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

export function inFolder(folder: string, command: string): string {
  return folder === '.' ? command : `cd ${shellWord(folder.replace(/^-/, './-'))} && ${command}`;
}

/** The first name whose pattern the text shows. */
export function firstNamed(text: string, patterns: Record<string, RegExp>): string | null {
  return Object.keys(patterns).find((name) => patterns[name]?.test(text)) ?? null;
}

/** A folder with a manifest. */
export class Project {
  constructor(
    readonly repository: Repository,
    readonly folder: string,
  ) {}

  path(file: string): string {
    return posix.join(this.folder, file);
  }

  has(file: string): boolean {
    return this.repository.has(this.path(file));
  }

  read(file: string): Promise<string> {
    return this.repository.read(this.path(file));
  }

  /** The files within it whose paths, from its folder, match. The nearest come first. */
  files(pattern: RegExp): string[] {
    return this.repository.paths
      .filter((path) => isWithin(path, this.folder))
      .map((path) => (this.folder === '.' ? path : path.slice(this.folder.length + 1)))
      .filter((path) => pattern.test(path))
      .sort((a, b) => a.split('/').length - b.split('/').length);
  }

  async readAll(pattern: RegExp, limit = 40): Promise<string> {
    const paths = this.files(pattern).map((file) => this.path(file));
    return (await this.repository.skim(paths.slice(0, limit))).join('\n');
  }

  /** The path of the nearest file with one of these names, here or above. */
  above(...names: string[]): string | undefined {
    for (let at = this.folder; ; at = folderOf(at)) {
      const found = names.map((name) => posix.join(at, name)).find((path) => this.repository.has(path));
      if (found || at === '.') return found;
    }
  }

  /** The commands that are given, each made to run in this folder. */
  commands(commands: Record<string, string | false | null | undefined>): Stack['commands'] {
    const given = Object.entries(commands).flatMap(([name, text]) =>
      text ? [[name, inFolder(this.folder, text)]] : [],
    );
    return Object.fromEntries(given) as Stack['commands'];
  }
}

import { posix } from 'node:path';
import type { FileTree } from '../../extract/change-source.js';
import { readText } from '../../extract/read-text.js';
import { NotUtf8 } from '../../schemas/decode-text.js';
import { UserError } from '../../schemas/user-error.js';

const PARALLEL_READS = 32;

export const byName: (a: string, b: string) => number = new Intl.Collator('en', { numeric: true }).compare;

/** The folder of a path; the top folder is `.`. */
export const folderOf: (path: string) => string = posix.dirname;

export function isWithin(path: string, root: string): boolean {
  return root === '.' || path === root || path.startsWith(`${root}/`);
}

export function relativeTo(root: string, path: string): string {
  return path === root ? posix.basename(path) : root === '.' ? path : path.slice(root.length + 1);
}

/** How many leading folders two paths share. */
export function sharedDepth(a: string, b: string): number {
  const [left, right] = [a.split('/'), b.split('/')];
  const depth = left.findIndex((part, index) => part !== right[index]);
  return depth < 0 ? left.length : depth;
}

/** The item that lies nearest to `path`. The first wins a tie. */
export function nearestTo<T extends { root: string }>(path: string, items: T[]): T | undefined {
  return items.toSorted((a, b) => sharedDepth(b.root, path) - sharedDepth(a.root, path))[0];
}

/** One revision as discovery reads it: listed once, and each file read at most once. */
export class Repository {
  /** Asks for no file that the listing lacks. */
  readonly tree: FileTree;
  private readonly known: Set<string>;
  private readonly texts = new Map<string, Promise<string>>();

  constructor(
    tree: FileTree,
    readonly paths: string[],
  ) {
    this.known = new Set(paths);
    this.tree = {
      list: () => Promise.resolve(paths),
      bytes: async (path) => (this.has(path) ? tree.bytes(path) : null),
    };
  }

  has(path: string): boolean {
    return this.known.has(path);
  }

  /** A file that isn't there reads as empty. */
  read(path: string): Promise<string> {
    if (!this.has(path)) return Promise.resolve('');
    const text = this.texts.get(path) ?? readText(this.tree, path).then((content) => content ?? '');
    this.texts.set(path, text);
    return text;
  }

  async readAll(paths: string[], read = (path: string): Promise<string> => this.read(path)): Promise<string[]> {
    const texts: string[] = [];
    for (let at = 0; at < paths.length; at += PARALLEL_READS) {
      texts.push(...(await Promise.all(paths.slice(at, at + PARALLEL_READS).map(read))));
    }
    return texts;
  }

  /**
   * For files that only might be a schema: one that is too large to read, such as a data dump, counts as empty.
   * So does one that is not UTF-8, unless it is named as a schema is.
   */
  skim(paths: string[], namedAsSchema = false): Promise<string[]> {
    return this.readAll(paths, (path) =>
      this.read(path).catch((error: unknown) => {
        if (error instanceof NotUtf8 && !namedAsSchema) return '';
        if (error instanceof UserError && /limit|is over/.test(error.message)) return '';
        throw error;
      }),
    );
  }

  /** The text of the nearest file with this name, in `folder` or above it. */
  async readAbove(folder: string, name: string): Promise<string | null> {
    for (let at = folder; ; at = folderOf(at)) {
      if (this.has(posix.join(at, name))) return this.read(posix.join(at, name));
      if (at === folderOf(at)) return null;
    }
  }
}

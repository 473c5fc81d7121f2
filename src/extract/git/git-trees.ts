import type { FileTree } from '../change-source.js';
import { diskTree } from '../disk-tree.js';
import { fileTooLarge, MAX_FILE_BYTES } from '../limits.js';
import { memoryTree } from '../memory-source.js';
import { treePath } from '../tree-path.js';
import { copyCommit, copyFiles } from './copy-files.js';
import type { Repository } from './revisions.js';
import { gitFields } from './run-git.js';

const ENTRY = /^\d+ blob \w+\t(.*)$/s;
const DOTENV = /(^|\/)\.env[^/]*$/;

export function commitTree({ root, objects }: Repository, commit: string | null): FileTree {
  if (!commit) return { ...memoryTree({}), copyTo: async () => {} };
  let entries: Promise<string[]> | undefined;
  return {
    commitId: commit,
    copyTo: (folder) => copyCommit(root, commit, folder),
    async list() {
      entries ??= gitFields(root, ['ls-tree', '-r', '-z', '--full-tree', commit]);
      return (await entries).flatMap((entry) => ENTRY.exec(entry)?.[1] ?? []);
    },
    async bytes(path) {
      const inside = treePath(path);
      const found = inside ? await objects.read(`${commit}:${inside}`) : null;
      if (found?.type !== 'blob') return null;
      if (found.size > MAX_FILE_BYTES) throw fileTooLarge(path, found.size);
      return found.content;
    },
  };
}

export async function untrackedFiles(root: string): Promise<string[]> {
  const paths = await gitFields(root, ['ls-files', '-z', '--others', '--exclude-standard']);
  // A nested repository is listed as a folder.
  return paths.filter((path) => !path.endsWith('/'));
}

/** The files on disk that git tracks or would track. */
export function workingTree(root: string, untracked: string[], removed: string[]): FileTree {
  let tracked: Promise<string[]> | undefined;
  return {
    async list() {
      const paths = new Set(await (tracked ??= gitFields(root, ['ls-files', '-z', '--cached'])));
      for (const path of removed) paths.delete(path);
      for (const path of untracked) paths.add(path);
      return [...paths].sort();
    },
    bytes: diskTree(root).bytes,
    async copyTo(folder) {
      // One that nobody committed names the developer's own database, whether or not it is ignored.
      const own = new Set(untracked.filter((path) => DOTENV.test(path)));
      await copyFiles(
        root,
        (await this.list()).filter((path) => !own.has(path)),
        folder,
      );
    },
  };
}

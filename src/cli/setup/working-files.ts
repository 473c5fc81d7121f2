import type { FileTree } from '../../extract/change-source.js';
import { diskTree } from '../../extract/disk-tree.js';
import { untrackedFiles, workingTree } from '../../extract/git/git-trees.js';
import { repositoryRoot } from '../options/settings.js';

/** The repository's files without those that git ignores. Outside a repository, the current folder's. */
export async function workingFiles(): Promise<{ root: string; tree: FileTree }> {
  const root = repositoryRoot();
  if (root === null) return { root: process.cwd(), tree: diskTree(process.cwd()) };
  return { root, tree: workingTree(root, await untrackedFiles(root), []) };
}

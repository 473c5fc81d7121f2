import { cp, lstat, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../schemas/user-error.js';
import { tryGit, withoutFilters, type GitSettings } from './run-git.js';

/** Writes a commit's files through an index of its own, so that the repository stays as it is. */
export async function copyCommit(root: string, commit: string, folder: string): Promise<void> {
  const index = join(folder, '.git-index');
  const whole: GitSettings = [
    ['core.sparseCheckout', 'false'],
    ['core.splitIndex', 'false'],
  ];
  const args = ['--work-tree', folder, 'read-tree', '--reset', '-u', '--no-recurse-submodules', commit];
  const { ok, stderr } = await tryGit(root, args, [...(await withoutFilters(root)), ...whole], {
    GIT_INDEX_FILE: index,
  });
  await rm(index, { force: true });
  if (!ok) throw new UserError(`git could not check out ${commit}: ${stderr.trim()}`, 'Check the free disk space.');
}

/** Links stay links. What is not there, and a submodule's folder, are passed over. */
export async function copyFiles(root: string, paths: string[], folder: string): Promise<void> {
  for (const path of paths) {
    const stats = await lstat(join(root, path)).catch(() => null);
    if (stats && !stats.isDirectory()) await cp(join(root, path), join(folder, path), { verbatimSymlinks: true });
  }
}

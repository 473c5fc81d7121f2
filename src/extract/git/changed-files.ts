import { createHash } from 'node:crypto';
import type { ChangedFile, FileTree } from '../change-source.js';
import { readText } from '../read-text.js';
import { mayHoldSql } from '../files/sql-paths.js';
import { gitFields, type GitSettings } from './run-git.js';

const DIFF = ['diff', '--name-status', '-z', '-M', '--no-ext-diff', '--no-textconv', '--ignore-submodules=all'];

/** What differs between two commits, or between one commit and the tracked files of the working tree. */
export async function diffFiles(root: string, commits: string[], settings?: GitSettings): Promise<ChangedFile[]> {
  const fields = (await gitFields(root, [...DIFF, ...commits, '--'], settings)).values();
  const next = (): string => fields.next().value ?? '';
  const changed: ChangedFile[] = [];
  for (const status of fields) {
    if (status.startsWith('R')) changed.push({ previousPath: next(), path: next(), status: 'renamed' });
    else changed.push({ path: next(), status: status === 'A' ? 'added' : status === 'D' ? 'removed' : 'modified' });
  }
  return changed;
}

async function contentId(tree: FileTree, path: string): Promise<string | null> {
  const text = mayHoldSql(path) ? await readText(tree, path).catch(() => null) : null;
  return text && createHash('sha256').update(text).digest('hex');
}

/** Adds untracked files. Git takes a file moved without `git mv` for a removed one, so it is found by its content. */
export async function withUntracked(
  tracked: ChangedFile[],
  untracked: string[],
  { base, head }: { base: FileTree; head: FileTree },
): Promise<ChangedFile[]> {
  const changed = new Map(tracked.map((file) => [file.path, file]));
  const removed = new Map<string | null, string>();
  for (const { path, status } of untracked.length > 0 ? tracked : [])
    if (status === 'removed' && !untracked.includes(path)) removed.set(await contentId(base, path), path);
  removed.delete(null);
  for (const path of untracked) {
    const content = removed.size > 0 ? await contentId(head, path) : null;
    const previousPath = removed.get(content);
    if (previousPath === undefined) {
      changed.set(path, { path, status: changed.has(path) ? 'modified' : 'added' });
      continue;
    }
    removed.delete(content);
    changed.delete(previousPath);
    changed.set(path, { path, status: 'renamed', previousPath });
  }
  return [...changed.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

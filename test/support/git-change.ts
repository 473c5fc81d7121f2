import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from './program.js';

export const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    encoding: 'utf8',
  });

/** A repository with `base` committed on `main`, and `edits` made in its working tree. Null deletes a file. */
export function gitChange(base: Record<string, string>, edits: Record<string, string | null> = {}) {
  const root = folderWith(base);
  git(root, 'init', '-q', '-b', 'main');
  git(root, 'add', '.');
  git(root, 'commit', '-qm', 'Base');
  for (const [path, text] of Object.entries(edits)) {
    if (text === null) rmSync(join(root, path));
    else folderWith({ [path]: text }, root);
  }
  return root;
}

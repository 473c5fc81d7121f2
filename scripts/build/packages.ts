import { readFileSync } from 'node:fs';

/** The manifest in a folder. */
export function manifestOf(folder: string) {
  return JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
}

/** The folder of the innermost package that a path lies in, if any. */
export function packageFolderOf(path: string): string | undefined {
  return /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0];
}

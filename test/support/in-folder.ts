import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from '@jest/globals';

const fromRoot = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const made: string[] = [];
afterAll(() => made.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A new git repository with these files, and a way to run the program from source in it. */
export function repositoryWith(files: Record<string, string>) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'querydoc-setup-')));
  made.push(root);
  spawnSync('git', ['init', '-q'], { cwd: root });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  const program = ['--import', fromRoot('node_modules/tsx/dist/loader.mjs'), fromRoot('src/cli/main.ts')];
  const run = (...args: string[]) =>
    spawnSync(process.execPath, [...program, ...args], { cwd: root, env: process.env, encoding: 'utf8' });
  return { root, run };
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

const MAIN = fileURLToPath(new URL('../../src/cli/main.ts', import.meta.url));
const TSX = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;

/** Starts the command line as a process. `finished` gives its exit code and output. */
export function startProgram(args: string[], { cwd = process.env.QUERYDOC_HOME, env = {} } = {}) {
  const child = spawn(process.execPath, ['--import', TSX, MAIN, ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  child.stdout.on('data', (chunk) => (output.stdout += chunk));
  child.stderr.on('data', (chunk) => (output.stderr += chunk));
  return { child, output, finished: once(child, 'close').then(([code]) => ({ code, ...output })) };
}

export const runProgram = (args: string[], options = {}) => startProgram(args, options).finished;

/** Writes files into a folder, a new one unless given, that goes when the tests end. */
export function folderWith(
  files: Record<string, string | Buffer>,
  folder = mkdtempSync(join(process.env.QUERYDOC_HOME!, 'files-')),
) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

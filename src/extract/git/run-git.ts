import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { existsSync, realpathSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { messageOf, UserError } from '../../schemas/user-error.js';

export type GitSettings = [key: string, value: string][];

export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

/** A repository's own config may name programs for git to run. */
const NO_PROGRAMS: GitSettings = [
  ['core.fsmonitor', ''],
  ['core.hooksPath', devNull],
  ['protocol.ext.allow', 'never'],
];

const trusted = new Set<string>();

/** Lets git read the checkout in this folder, whoever owns it. */
export function trustCheckout(folder: string): void {
  if (existsSync(join(folder, '.git'))) trusted.add(folder).add(realpathSync(folder));
}

export function spawnGit(
  cwd: string,
  args: string[],
  settings: GitSettings = [],
  variables: NodeJS.ProcessEnv = {},
): ChildProcessWithoutNullStreams {
  const env: NodeJS.ProcessEnv = {
    ...process.env,
    ...variables,
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    LC_ALL: 'C',
  };
  // git asks who owns a repository only when it has to look for one. Before 2.38 it takes no `safe.directory` from us.
  if (trusted.has(cwd)) Object.assign(env, { GIT_DIR: join(cwd, '.git'), GIT_WORK_TREE: cwd });
  // Unlike `-c`, these variables take a key with `=` in it.
  let count = Number(env.GIT_CONFIG_COUNT ?? 0);
  for (const [key, value] of [...NO_PROGRAMS, ...settings]) {
    env[`GIT_CONFIG_KEY_${count}`] = key;
    env[`GIT_CONFIG_VALUE_${count++}`] = value;
  }
  return spawn('git', args, { cwd, env: { ...env, GIT_CONFIG_COUNT: String(count) } });
}

export function tryGit(
  cwd: string,
  args: string[],
  settings?: GitSettings,
  variables?: NodeJS.ProcessEnv,
): Promise<GitResult> {
  return new Promise((resolve, reject) => {
    const child = spawnGit(cwd, args, settings, variables);
    const result = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text: string) => (result.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (result.stderr += text));
    child.on('close', (code) => resolve({ ok: code === 0, ...result }));
    child.on('error', (error) => {
      const fix = 'Install git, or review files with `querydoc check FILE...`.';
      reject(new UserError(`Cannot run git in ${cwd}: ${messageOf(error)}.`, fix));
    });
  });
}

/** The NUL-separated fields that a `-z` command prints. */
export async function gitFields(cwd: string, args: string[], settings?: GitSettings): Promise<string[]> {
  const { ok, stdout, stderr } = await tryGit(cwd, args, settings);
  if (!ok) throw new UserError(`git ${args[0]} failed: ${stderr.trim()}`, 'Check the repository with `git fsck`.');
  return stdout.split('\0').slice(0, -1);
}

/** Settings that turn off every content filter, which git would run to compare a file of the working tree. */
export async function withoutFilters(cwd: string): Promise<GitSettings> {
  const { stdout } = await tryGit(cwd, ['config', '-z', '--name-only', '--get-regexp', '^filter\\.']);
  const keys = stdout.split('\0').filter(Boolean);
  return keys.map((key) => [key, key.endsWith('.required') ? 'false' : '']);
}

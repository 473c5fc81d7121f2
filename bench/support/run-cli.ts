import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** Runs the built program, as a user would. `npm run build` comes first. */
export function runCli(
  args: string[],
  cwd?: string,
): { status: number | null; stdout: string; stderr: string; ms: number } {
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
    cwd,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    timeout: 600_000,
  });
  return { status, stdout, stderr, ms: performance.now() - started };
}

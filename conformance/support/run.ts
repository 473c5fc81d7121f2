import { spawn } from 'node:child_process';
import { once } from 'node:events';

export interface RunOptions {
  cwd?: string;
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
  /** Ends the program, which then has no exit code. */
  signal?: AbortSignal;
}

/** Runs a program to its end. `output` is both streams, as a terminal would show them. */
export async function tryRun([program, ...args]: string[], { cwd, env, signal }: RunOptions = {}) {
  const child = spawn(program!, args, { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  signal?.addEventListener('abort', () => child.kill('SIGKILL'));
  const text = { stdout: '', output: '' };
  child.stdout.setEncoding('utf8').on('data', (chunk) => ((text.stdout += chunk), (text.output += chunk)));
  child.stderr.setEncoding('utf8').on('data', (chunk) => (text.output += chunk));
  const [code] = await once(child, 'close');
  return { code: code as number | null, ...text };
}

/** Gives the program's standard output, or throws with the end of what it printed. */
export async function run(command: string[], options?: RunOptions) {
  const { code, stdout, output } = await tryRun(command, options);
  if (code !== 0) throw new Error(`\`${command.join(' ')}\` ended with ${code}:\n${output.slice(-4000)}`);
  return stdout;
}

import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'yaml';

const action = parse(readFileSync(new URL('../../action.yml', import.meta.url), 'utf8'));

/** An installed Action whose program is the source, so that the test needs no build. */
function installFromSource(folder: string) {
  for (const part of ['dist/cli', 'node_modules/@electric-sql/pglite'])
    mkdirSync(join(folder, part), { recursive: true });
  writeFileSync(
    join(folder, 'dist/cli/main.js'),
    `import(${JSON.stringify(new URL('../../src/cli/main.ts', import.meta.url))});`,
  );
  writeFileSync(join(folder, 'package-lock.json'), '{}');
  return {
    GITHUB_ACTION_PATH: folder,
    NODE_OPTIONS: `--import ${pathToFileURL(createRequire(import.meta.url).resolve('tsx'))}`,
  };
}

/** Runs the `run` steps of action.yml as a runner does, with no cache, and gives the Action's outputs. */
export async function runActionSteps(
  inputs: Record<string, string>,
  workspace: string,
  runner: Record<string, string>,
) {
  const written = () => readFileSync(runner.GITHUB_OUTPUT!, { encoding: 'utf8', flag: 'a+' });
  const outputOf = (value: string) =>
    new RegExp(`^${/outputs\.([\w-]+)/.exec(value)![1]}=(.*)$`, 'm').exec(written())?.[1];
  const expand = (text: string) =>
    text
      .replace(/\$\{\{ inputs\.([\w-]+) }}/g, (_, name) => inputs[name] ?? action.inputs[name].default ?? '')
      .replace(/\$\{\{ steps\..*? }}/g, (value) => outputOf(value) ?? '');
  const installed = runner.GITHUB_ACTION_PATH ? {} : installFromSource(join(runner.RUNNER_TEMP!, 'action'));
  let [exitCode, log] = [0, ''];

  for (const step of action.runs.steps.filter(({ run }: { run?: string }) => run)) {
    const own = Object.fromEntries(
      Object.entries<string>(step.env ?? {}).map(([name, value]) => [name, expand(value)]),
    );
    const options = {
      cwd: resolve(workspace, expand(step['working-directory'] ?? '.')),
      env: { ...process.env, ...installed, ...runner, ...own },
    };
    await new Promise<void>((done) =>
      execFile(
        'bash',
        ['--noprofile', '--norc', '-eo', 'pipefail', '-c', step.run],
        options,
        (error, stdout, stderr) => {
          [exitCode, log] = [Number(error?.code ?? 0), log + stdout + stderr];
          done();
        },
      ),
    );
    if (exitCode !== 0) break;
  }

  const outputs = Object.fromEntries(
    Object.entries<{ value: string }>(action.outputs).map(([name, { value }]) => [name, outputOf(value)]),
  );
  return { exitCode, log, outputs };
}

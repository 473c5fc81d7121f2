import { existsSync } from 'node:fs';
import { cp, mkdir, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PRELOADS = fileURLToPath(new URL('../../../assets/preloads', import.meta.url));

/** A variable through which a runtime loads its preload, and the programs that obey it. */
interface Hook {
  variable: string;
  value: string;
  separator: string;
  programs: string[];
}

const quoted = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** A script may set the variable itself, as in `PYTHONPATH=. pytest`. This stands before the program and mends it. */
function wrapper(program: string, { variable, value, separator }: Hook, folder: string): string {
  return `#!/bin/sh
case "$${variable}" in
  *${quoted(value)}*) ;;
  *) export ${variable}=${quoted(value)}"\${${variable}:+${separator}$${variable}}" ;;
esac
IFS=:
for place in \${PATH#*${quoted(folder + delimiter)}}; do
  [ "$place" != ${quoted(folder)} ] && [ -x "$place/${program}" ] && exec "$place/${program}" "$@"
done
exit 127
`;
}

/** Puts the preloads beside a checkout, and gives the variables that make Node, Python and Ruby load them. */
export async function installPreloads(root: string): Promise<Record<string, string>> {
  const folder = join(dirname(root), 'preloads');
  const bin = join(folder, 'bin');
  await cp(PRELOADS, folder, { recursive: true });
  await mkdir(bin, { recursive: true });
  const hooks: Hook[] = [
    { variable: 'NODE_OPTIONS', value: `--require "${folder}/node/preload.cjs"`, separator: ' ', programs: ['node'] },
    {
      variable: 'PYTHONPATH',
      value: `${folder}/python`,
      separator: delimiter,
      programs: ['python', 'python3', 'pytest'],
    },
    { variable: 'RUBYOPT', value: `-r${folder}/ruby/preload.rb`, separator: ' ', programs: [] },
  ];
  const path = process.env.PATH ?? '';
  const env: Record<string, string> = { QUERYDOC_CHECKOUT: root, PATH: bin + delimiter + path };
  for (const hook of hooks) {
    env[hook.variable] = [hook.value, process.env[hook.variable]].filter(Boolean).join(hook.separator);
    for (const program of hook.programs)
      if (path.split(delimiter).some((place) => existsSync(join(place, program))))
        await writeFile(join(bin, program), wrapper(program, hook, bin), { mode: 0o755 });
  }
  return env;
}

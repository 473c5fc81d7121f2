import { posix } from 'node:path';
import type { Script } from '../project/schema-project.js';
import { folderOf, type Repository } from './repository.js';

/** psql's `\i` and `\ir`, graphile-migrate's `--!include` and tern's `{{ template }}`, each on a line of its own. */
export const INCLUDE =
  /^[ \t]*(?:\\(?:ir?|include(?:_relative)?)[ \t]+'?([^'\n;]+?)'?;?|--![ \t]*include[ \t]+(\S+)|\{\{-?\s*template\s+"([^"]+)"[ .-]*\}\})[ \t]*$/m;
const MAX_INCLUDES = 2000;

/** psql reads a path from wherever it was started, so each folder above the script is tried. */
function resolveInclude(repository: Repository, from: string, target: string): string | undefined {
  for (let folder = folderOf(from); ; folder = folderOf(folder)) {
    const paths = [posix.join(folder, target), posix.join(folder, 'fixtures', target)];
    const found = paths.find((path) => repository.has(path));
    if (found || folder === '.') return found;
  }
}

/** Cuts scripts at their includes and puts the included files between the parts, so that lines keep their files. */
export async function expandIncludes(repository: Repository, scripts: Script[]): Promise<Script[]> {
  const expanded: Script[] = [];
  let includes = 0;
  async function expand(script: Script, open: string[]): Promise<void> {
    let rest = script;
    for (let match; (match = INCLUDE.exec(rest.sql));) {
      const before = rest.sql.slice(0, match.index);
      if (before.trim() !== '') expanded.push({ ...rest, sql: before, down: null });
      const file = resolveInclude(repository, script.file, match[1] ?? match[2] ?? match[3] ?? '');
      const id = `${script.id}>${file}`;
      if (file && !open.includes(file) && includes++ < MAX_INCLUDES) {
        const kind = script.kind === 'snapshot' ? 'snapshot' : 'repeatable';
        await expand({ ...script, file, id, kind, sql: await repository.read(file), line: 1, down: null }, [
          ...open,
          file,
        ]);
      }
      const line = rest.line + before.split('\n').length - 1;
      rest = { ...rest, id: `${id}<`, sql: rest.sql.slice(match.index + match[0].length), line };
    }
    if (rest === script || rest.sql.trim() !== '') expanded.push(rest);
  }
  for (const script of scripts) await expand(script, [script.file]);
  return expanded;
}

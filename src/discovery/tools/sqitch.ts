import { posix } from 'node:path';
import type { Script } from '../project/schema-project.js';
import { dialectNamed } from '../scripts/dialects.js';
import { folderOf, type Repository } from '../scripts/repository.js';
import type { Tool } from '../scripts/tool.js';

export const SQITCH_PLAN = 'sqitch.plan';

async function readPlan(repository: Repository, root: string): Promise<Script[]> {
  const plan = await repository.read(posix.join(root, SQITCH_PLAN));
  const entries = [...plan.matchAll(/^[ \t]*\+?([^\s%#+-]\S*)/gm)].map(([, name = '']) => name);
  const scripts: Script[] = [];
  for (const [at, name] of entries.entries()) {
    if (name.startsWith('@')) continue;
    // A reworked change keeps its earlier script under one of the tags that came before the rework.
    const rework = entries.indexOf(name, at + 1);
    const tags = entries.slice(at, Math.max(at, rework)).filter((entry) => entry.startsWith('@'));
    const path = (folder: string, stem: string): string => posix.join(root, folder, `${stem}.sql`);
    const stem = name + (tags.find((tag) => repository.has(path('deploy', name + tag))) ?? '');
    const [file, revert] = [path('deploy', stem), path('revert', stem)];
    const uses = entries.slice(0, at).filter((entry) => entry === name).length;
    if (!repository.has(file)) continue;
    scripts.push({
      file,
      id: uses > 0 ? `${name}#${uses + 1}` : name,
      kind: 'migration',
      sql: await repository.read(file),
      line: 1,
      transaction: 'statement',
      down: repository.has(revert) ? { file: revert, sql: await repository.read(revert) } : null,
    });
  }
  return scripts;
}

/** The folders of the other plans that this one's changes require, as `[project:change]`. */
async function requiredProjects(repository: Repository, root: string): Promise<string[]> {
  const plan = await repository.read(posix.join(root, SQITCH_PLAN));
  const required = [...plan.matchAll(/^\S+ \[([^\]]*)\]/gm)].flatMap(
    ([, list = '']) => list.match(/[\w-]+(?=:)/g) ?? [],
  );
  if (required.length === 0) return [];
  const others = repository.paths.filter((path) => path.endsWith(SQITCH_PLAN) && folderOf(path) !== root);
  const names = (await repository.readAll(others)).map((text) => /^%project=(\S+)/m.exec(text)?.[1] ?? '');
  return others.filter((_, at) => required.includes(names[at] ?? '')).map(folderOf);
}

/** The changes of `sqitch.plan` in its order. psql runs them, so only their own BEGIN opens a transaction. */
export const sqitch: Tool = {
  name: 'sqitch',
  recognises: ({ repository, root }) => repository.has(posix.join(root, SQITCH_PLAN)),
  async read({ repository, root, files }) {
    const scripts: Script[] = [];
    for (const required of await requiredProjects(repository, root))
      scripts.push(...(await readPlan(repository, required)));
    await repository.readAll(files.filter((file) => /(^|\/)(deploy|revert)\//.test(file)));
    scripts.push(...(await readPlan(repository, root)));
    const settings = (await repository.readAbove(root, 'sqitch.conf')) ?? '';
    return { scripts, dialect: dialectNamed(/^\s*engine\s*=\s*(\w+)/m.exec(settings)?.[1] ?? '') };
  },
};

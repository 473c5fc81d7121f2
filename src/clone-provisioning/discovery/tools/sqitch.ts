import { posix } from 'node:path';
import type { Script } from '../../schema-project.js';
import { dialectNamed } from '../dialects.js';
import type { Tool } from '../tool.js';

export const SQITCH_PLAN = 'sqitch.plan';

/** The changes of `sqitch.plan` in its order. psql runs them, so only their own BEGIN opens a transaction. */
export const sqitch: Tool = {
  name: 'sqitch',
  recognises: ({ repository, root }) => repository.has(posix.join(root, SQITCH_PLAN)),
  async read({ repository, root, files }) {
    await repository.readAll(files.filter((file) => /(^|\/)(deploy|revert)\//.test(file)));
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
    const settings = (await repository.readAbove(root, 'sqitch.conf')) ?? '';
    return { scripts, dialect: dialectNamed(/^\s*engine\s*=\s*(\w+)/m.exec(settings)?.[1] ?? '') };
  },
};

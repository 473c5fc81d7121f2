import { quoteLiteral } from '../../sql/quote.js';
import { readMigrations } from '../scripts/migration-files.js';
import { relativeTo } from '../scripts/repository.js';
import type { Tool } from '../scripts/tool.js';
import { unlessMarked } from '../scripts/transaction-rules.js';

const transaction = unlessMarked(/^--! no-transaction/m);

/** `committed/` in order, then the current migration, which is edited and run again until it is committed. */
export const graphileMigrate: Tool = {
  name: 'graphile-migrate',
  recognises: ({ root, files }) =>
    files.some((file) => /^(committed\/\d|current(\/|\.sql$))/.test(relativeTo(root, file))),
  async read(folder) {
    const { repository, root } = folder;
    const under = (name: RegExp): string[] => folder.files.filter((file) => name.test(relativeTo(root, file)));
    const committed = await readMigrations({ ...folder, files: under(/^committed\//) }, { transaction });
    const current = await readMigrations({ ...folder, files: under(/^current(\/|\.sql$)/) }, { transaction });
    const settings =
      (await repository.readAbove(root, '.gmrc')) ?? (await repository.readAbove(root, '.gmrc.js')) ?? '';
    const path = /^\s*"?search_path"?\s*:\s*["']([^"']+)/m.exec(settings)?.[1];
    return {
      scripts: [...committed, ...current.map((script) => ({ ...script, kind: 'repeatable' as const }))],
      prelude: path ? [`SELECT set_config('search_path', ${quoteLiteral(path)}, false)`] : [],
    };
  },
};

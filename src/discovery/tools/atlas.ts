import { posix } from 'node:path';
import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { unlessMarked } from '../scripts/transaction-rules.js';

/** Numbered files beside an `atlas.sum`. */
export const atlas: Tool = {
  name: 'atlas',
  recognises: ({ repository, root, files }) =>
    repository.has(posix.join(root, 'atlas.sum')) && !files.some((file) => file.endsWith('.up.sql')),
  read: async (folder) => ({
    scripts: await readMigrations(folder, { transaction: unlessMarked(/^--\s*atlas:txmode\s+none/m) }),
  }),
};

import { posix } from 'node:path';
import { readMigrations } from '../migration-files.js';
import type { Tool } from '../tool.js';
import { unlessMarked } from '../transaction-rules.js';

/** Numbered files beside an `atlas.sum`. */
export const atlas: Tool = {
  name: 'atlas',
  recognises: ({ repository, root, files }) =>
    repository.has(posix.join(root, 'atlas.sum')) && !files.some((file) => file.endsWith('.up.sql')),
  read: async (folder) => ({
    scripts: await readMigrations(folder, { transaction: unlessMarked(/^--\s*atlas:txmode\s+none/m) }),
  }),
};

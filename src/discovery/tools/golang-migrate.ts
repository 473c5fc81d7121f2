import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { ONE_QUERY } from '../scripts/transaction-rules.js';

/** `1_title.up.sql` and `1_title.down.sql`. Other runners borrow the names, so a manifest must not speak against it. */
export const golangMigrate: Tool = {
  name: 'golang-migrate',
  async recognises({ repository, root, files }) {
    if (!files.every((file) => /(^|\/)\d+_[^/]*\.(up|down)\.sql$/i.test(file))) return false;
    const manifest = (await repository.readAbove(root, 'go.mod')) ?? (await repository.readAbove(root, 'package.json'));
    return manifest?.includes('golang-migrate') ?? true;
  },
  read: async (folder) => ({
    scripts: await readMigrations(folder, { transaction: () => 'statement', queries: () => ONE_QUERY }),
  }),
};

import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { ONE_QUERY, unlessMarked } from '../scripts/transaction-rules.js';

/** `1_title.sql`, or up and down files, in a crate that uses sqlx. */
export const sqlx: Tool = {
  name: 'sqlx',
  traits: { anyOrder: true, summed: (sql) => sql },
  recognises: async ({ repository, root }) => /\bsqlx\b/.test((await repository.readAbove(root, 'Cargo.toml')) ?? ''),
  read: async (folder) => ({
    scripts: await readMigrations(folder, {
      transaction: unlessMarked(/^-- no-transaction/),
      queries: () => ONE_QUERY,
    }),
  }),
};

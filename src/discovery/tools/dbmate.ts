import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { unlessMarked } from '../scripts/transaction-rules.js';

const markers = { up: /^--\s*migrate:up\b/m, down: /^--\s*migrate:down\b/m };
const transactionOf = unlessMarked(/^--\s*migrate:up\b.*transaction:false/m);

/** Both directions in one file, after `-- migrate:up` and `-- migrate:down`. */
export const dbmate: Tool = {
  name: 'dbmate',
  recognises: ({ sample }) => markers.up.test(sample),
  read: async (folder) => ({
    scripts: await readMigrations(folder, { markers, transaction: transactionOf }),
  }),
};

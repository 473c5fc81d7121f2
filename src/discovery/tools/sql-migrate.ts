import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { unlessMarked } from '../scripts/transaction-rules.js';

const markers = { up: /^--\s*\+migrate\s+up\b/im, down: /^--\s*\+migrate\s+down\b/im };
const transactionOf = unlessMarked(/^--\s*\+migrate\s+up\b.*notransaction/im);

/** Both directions in one file, after `-- +migrate Up` and `-- +migrate Down`. */
export const sqlMigrate: Tool = {
  name: 'sql-migrate',
  recognises: ({ sample }) => markers.up.test(sample),
  read: async (folder) => ({
    scripts: await readMigrations(folder, { markers, transaction: transactionOf }),
  }),
};

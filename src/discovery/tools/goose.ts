import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { unlessMarked } from '../scripts/transaction-rules.js';

const markers = { up: /^[ \t]*--\s*\+goose\s+up\b/im, down: /^[ \t]*--\s*\+goose\s+down\b/im };
const transactionOf = unlessMarked(/^--\s*\+goose\s+no transaction/im);

/** Both directions in one file, after `-- +goose Up` and `-- +goose Down`. */
export const goose: Tool = {
  name: 'goose',
  recognises: ({ sample }) => markers.up.test(sample),
  read: async (folder) => ({
    scripts: await readMigrations(folder, { markers, transaction: (_up, _file, text) => transactionOf(text) }),
  }),
};

import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { unlessMarked } from '../scripts/transaction-rules.js';

const markers = { down: /^[ \t]*---- create above \/ drop below ----/m };
const transactionOf = unlessMarked(/^---- tern: disable-tx ----/m);

/** Both directions in one file, above and below a dividing line. */
export const tern: Tool = {
  name: 'tern',
  recognises: ({ sample }) => markers.down.test(sample),
  read: async (folder) => ({
    scripts: await readMigrations(folder, { markers, transaction: transactionOf }),
  }),
};

import { posix } from 'node:path';
import { splitByLines } from '../scripts/line-splitting.js';
import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { unlessMarked } from '../scripts/transaction-rules.js';

const markers = { up: /^--\s*\+migrate\s+up\b/im, down: /^--\s*\+migrate\s+down\b/im };
const transactionOf = unlessMarked(/^--\s*\+migrate\s+up\b.*notransaction/im);

/** Both directions in one file, after `-- +migrate Up` and `-- +migrate Down`. */
export const sqlMigrate: Tool = {
  name: 'sql-migrate',
  recognises: ({ sample }) => markers.up.test(sample),
  async read(folder) {
    const rules = { markers, transaction: transactionOf, recordedAs: posix.basename };
    return splitByLines(await readMigrations(folder, rules), { tool: 'sql-migrate', prefix: '+migrate' });
  },
};

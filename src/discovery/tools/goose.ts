import { problem } from '../../schemas/new-problem.js';
import { splitByLines } from '../scripts/line-splitting.js';
import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { unlessMarked } from '../scripts/transaction-rules.js';

const markers = { up: /^[ \t]*--\s*\+goose\s+up\b/im, down: /^[ \t]*--\s*\+goose\s+down\b/im };
const transactionOf = unlessMarked(/^--\s*\+goose\s+no transaction/im);
const UNMARKED = problem('migration_fails', 'goose refuses this file, since it has no `-- +goose Up` line.', {
  action: 'Add that line before its first statement.',
});

/** Both directions in one file, after `-- +goose Up` and `-- +goose Down`. */
export const goose: Tool = {
  name: 'goose',
  recognises: ({ sample }) => markers.up.test(sample),
  async read(folder) {
    const all = await readMigrations(folder, { markers, transaction: (_up, _file, text) => transactionOf(text) });
    const { scripts, objections = [] } = splitByLines(all, { tool: 'goose', prefix: '+goose' });
    const unmarked = scripts.filter(({ sql, recordedAs }) => recordedAs && sql.trim() && !markers.up.test(sql));
    return {
      scripts,
      objections: [
        ...objections,
        ...unmarked.map(({ file }) => ({ rule: 'unmarked', file, line: 1, problem: UNMARKED })),
      ],
    };
  },
};

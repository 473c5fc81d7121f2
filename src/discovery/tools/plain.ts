import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { whenPossible } from '../scripts/transaction-rules.js';

/** The headings of node-pg-migrate, Play, MyBatis and home-made runners. */
const markers = {
  up: /^[ \t]*(--+|#)[ \t#!-]*(ups?|up migration|migrate up)[ \t-]*$/im,
  down: /^[ \t]*(--+|#)[ \t#!-]*(downs?|down migration|migrate down|\/\/\s*@undo)[ \t-]*$/im,
};

/** Files in the order of their names. */
export const plain: Tool = {
  name: 'plain',
  recognises: () => true,
  async read(folder) {
    const scripts = await readMigrations(folder, { markers, transaction: whenPossible });
    // Play writes its comments with a hash.
    const uncomment = (sql: string): string => (/^# --- !/m.test(sql) ? sql.replace(/^#.*/gm, '') : sql);
    return {
      scripts: scripts.map(({ sql, down, ...script }) => {
        return { ...script, sql: uncomment(sql), down: down && { ...down, sql: uncomment(down.sql) } };
      }),
    };
  },
};

import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { unlessMarked } from '../scripts/transaction-rules.js';

const CHANGESET = /^(?=--\s*changeset\s)/im;
const transactionOf = unlessMarked(/runInTransaction:\s*false/i);

/** Formatted SQL changelogs, where each `--changeset` is a migration of its own. XML and YAML ones are not read. */
export const liquibase: Tool = {
  name: 'liquibase',
  recognises: ({ sample }) => /^--\s*liquibase formatted sql/im.test(sample),
  async read(folder) {
    const files = await readMigrations(folder, { transaction: transactionOf });
    const scripts = files.flatMap((script) => {
      let nextLine = 1;
      return script.sql.split(CHANGESET).flatMap((sql) => {
        const line = nextLine;
        nextLine += sql.split('\n').length - 1;
        const name = /^--\s*changeset\s+(\S+)/i.exec(sql)?.[1];
        if (!name) return [];
        const undo = [...sql.matchAll(/^--\s*rollback\s+(?!not required|empty)(.*)/gim)].map((match) => match[1]);
        const kind = /^.*run(OnChange|Always):\s*true/i.test(sql) ? ('repeatable' as const) : script.kind;
        const down = undo.length > 0 ? { file: script.file, sql: undo.join('\n') } : null;
        return [{ ...script, id: `${script.id}:${name}`, kind, sql, line, transaction: transactionOf(sql), down }];
      });
    });
    return { scripts };
  },
};

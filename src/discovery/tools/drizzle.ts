import { posix } from 'node:path';
import { dialectNamed } from '../scripts/dialects.js';
import { readMigrations } from '../scripts/migration-files.js';
import { folderOf } from '../scripts/repository.js';
import type { Tool } from '../scripts/tool.js';

const JOURNAL = 'meta/_journal.json';

/** Files in the order of the journal, which are the only ones that run. Newer versions keep a folder for each. */
export const drizzle: Tool = {
  name: 'drizzle',
  recognises: ({ repository, root, files, sample }) =>
    repository.has(posix.join(root, JOURNAL)) ||
    sample.includes('--> statement-breakpoint') ||
    repository.has(`${folderOf(files[0] ?? '')}/snapshot.json`),
  async read(folder) {
    const journal = await folder.repository.read(posix.join(folder.root, JOURNAL));
    const listed = [...journal.matchAll(/"tag"\s*:\s*"([^"]+)"/g)]
      .map(([, tag]) => posix.join(folder.root, `${tag}.sql`))
      .filter((file) => folder.repository.has(file));
    // A file that the journal forgot still comes last, so that a new one is reviewed.
    const last = folder.files.indexOf(listed.at(-1) ?? '');
    const files = [...new Set([...listed, ...folder.files.slice(last + 1)])];
    const scripts = await readMigrations({ ...folder, files }, { transaction: () => 'file' });
    return {
      scripts: scripts.map((script) => ({ ...script, sql: script.sql.replaceAll('--> statement-breakpoint', ';') })),
      dialect: dialectNamed(/"dialect"\s*:\s*"(\w+)"/.exec(journal)?.[1] ?? ''),
    };
  },
};

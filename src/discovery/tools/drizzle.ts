import { posix } from 'node:path';
import { problem } from '../../schemas/new-problem.js';
import type { Objection } from '../project/schema-project.js';
import { dialectNamed } from '../scripts/dialects.js';
import { readMigrations } from '../scripts/migration-files.js';
import { folderOf } from '../scripts/repository.js';
import { jsonOf, objectsIn } from '../scripts/settings.js';
import type { Tool } from '../scripts/tool.js';
import { queryOf } from '../scripts/transaction-rules.js';
import { isSupabaseFolder } from './supabase.js';

const JOURNAL = 'meta/_journal.json';
const BREAKPOINT = '--> statement-breakpoint';
const UNLISTED = problem(
  'migration_out_of_order',
  'Drizzle never runs this file, since its journal does not list it.',
  {
    action: 'Make the file with `drizzle-kit generate --custom`, which adds it to the journal.',
  },
);

interface Journal {
  dialect: string;
  entries: { tag?: string; when?: number }[];
}

function missingFile(journal: string, file: string): Objection {
  const message = `Drizzle runs nothing, since its journal lists \`${file}\` and there is no such file.`;
  const action = 'Commit the file, or take its entry out.';
  return { rule: 'missing', file: journal, line: 1, problem: problem('migration_fails', message, { action }) };
}

/** Files in the order of the journal, all in one transaction. Newer versions keep a folder for each. */
export const drizzle: Tool = {
  name: 'drizzle',
  traits: { byTime: true },
  recognises: ({ repository, root, files, sample }) =>
    repository.has(posix.join(root, JOURNAL)) ||
    sample.includes(BREAKPOINT) ||
    repository.has(`${folderOf(files[0] ?? '')}/snapshot.json`),
  async read(folder) {
    const { repository, root } = folder;
    const journal = posix.join(root, JOURNAL);
    const { dialect, entries } = jsonOf<Journal>(await repository.read(journal));
    const times = new Map(objectsIn(entries).map(({ tag, when }) => [posix.join(root, `${tag}.sql`), when]));
    const listed = [...times.keys()].filter((file) => repository.has(file));
    // A file that the journal forgot still comes last, so that a new one is reviewed.
    const unlisted = folder.files
      .slice(folder.files.indexOf(listed.at(-1) ?? '') + 1)
      .filter((file) => !times.has(file));
    // There, Drizzle only writes the files.
    const runsThem = !isSupabaseFolder(root);
    const scripts = await readMigrations(
      { ...folder, files: [...listed, ...unlisted] },
      {
        transaction: () => (runsThem ? 'deploy' : 'file'),
        queries: (up) => up.split(BREAKPOINT).map(queryOf),
        recordedAs: (file) => (runsThem ? times.get(file)?.toString() : undefined),
      },
    );
    const objections = [
      ...[...times.keys()].filter((file) => !repository.has(file)).map((file) => missingFile(journal, file)),
      ...unlisted.map((file) => ({ rule: 'unlisted', file, line: 1, problem: UNLISTED })),
    ];
    return {
      scripts: scripts.map((script) => ({ ...script, sql: script.sql.replaceAll(BREAKPOINT, ';') })),
      dialect: dialectNamed(String(dialect)),
      ...(entries && runsThem && { objections, listings: [journal] }),
    };
  },
};

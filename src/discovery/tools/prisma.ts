import { posix } from 'node:path';
import { holdsPhrase, opensWith } from '../../sql/phrases.js';
import { scanStatements } from '../../sql/split.js';
import { openingOf } from '../../sql/words.js';
import { dialectNamed } from '../scripts/dialects.js';
import { readMigrations } from '../scripts/migration-files.js';
import { folderOf, type Repository } from '../scripts/repository.js';
import type { Tool } from '../scripts/tool.js';
import { ONE_QUERY } from '../scripts/transaction-rules.js';

/** How the statements open that the parser in Prisma can't read. */
const UNREAD_OPENINGS = [
  'do|reindex|refresh|lock|cluster',
  'drop index concurrently',
  'alter sequence|function|domain|default',
  'alter index if',
  'create unlogged|procedure|statistics',
  'comment on index',
  'set constraints',
];
/** What it can't read in a statement that opens so. */
const UNREAD_CLAUSES: Record<string, string[]> = {
  'alter table': ['using index', 'attach|detach partition', 'set schema|statistics', 'force row', 'exclude using'],
  'create table': ['partition of', 'including all'],
  'create function|or': ['security definer', 'returns setof', 'set search_path'],
};
const LOCK_FILES = ['package-lock.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock'];
const LOCKED = /(?:node_modules\/prisma": \{\s*"version": "|^"?prisma@.*\n\s*version:? "?|[\s"/]prisma@)(\d+)\.(\d+)/m;

const isStep = (file: string): boolean => file.endsWith('/migration.sql');

/** A file with one statement that its parser can't read is sent whole. */
export function prismaCanSplit(script: string): boolean {
  return ![...scanStatements(script)].some(({ sql }) => {
    const words = openingOf(sql);
    const clauses = Object.entries(UNREAD_CLAUSES).flatMap(([opening, some]) =>
      opensWith(words, opening) ? some : [],
    );
    return opensWith(words, ...UNREAD_OPENINGS) || holdsPhrase(words, ...clauses);
  });
}

/** Whether the project has Prisma 7.4 or later. A range is settled by the lock file, or else taken at its newest. */
async function splitsFiles(repository: Repository, root: string): Promise<boolean> {
  const folders = root.split('/').map((_, at, parts) => parts.slice(0, parts.length - at - 1).join('/'));
  const readUp = async (...names: string[]): Promise<string> =>
    (await repository.skim(folders.flatMap((folder) => names.map((name) => posix.join(folder, name))))).join('\n');
  const manifests = await readUp('package.json', 'pnpm-workspace.yaml');
  const wanted = /["'\s](?:prisma|@prisma\/client)["']?:\s*["']?(\^|>=|~)?(\d+)(?:\.(\d+))?/.exec(manifests);
  const [, range, major, minor] = wanted ?? [];
  const isOpen = !wanted || range === '>=' || (major === '7' && (range === '^' || minor === undefined));
  const isNew = (one?: string, other?: string): boolean => Number(one) * 1000 + Number(other ?? 0) >= 7004;
  if (!isOpen || isNew(major, minor)) return isNew(major, minor);
  const locked = LOCKED.exec(await readUp(...LOCK_FILES));
  return locked ? isNew(locked[1], locked[2]) : wanted !== null || /"prisma":\s*"(latest|\*)"/.test(manifests);
}

/** A folder for each migration, with `migration.sql`. It opens no transaction, and from 7.4 on sends statements one by one. */
export const prisma: Tool = {
  name: 'prisma',
  recognises: ({ files }) => files.some(isStep),
  async read(folder) {
    const { repository, root } = folder;
    const lock = await repository.read(posix.join(root, 'migration_lock.toml'));
    const splits = await splitsFiles(repository, root);
    const files = folder.files.filter((file) => isStep(file) || file.endsWith('/down.sql'));
    const scripts = await readMigrations(
      { ...folder, files },
      {
        transaction: () => 'statement',
        queries: (up) => (splits && prismaCanSplit(up) ? undefined : ONE_QUERY),
        recordedAs: (file) => posix.basename(folderOf(file)),
      },
    );
    for (const script of scripts) {
      const file = script.file.replace(/migration\.sql$/, 'down.sql');
      if (repository.has(file)) script.down = { file, sql: await repository.read(file) };
    }
    return { scripts, dialect: dialectNamed(/provider\s*=\s*"(\w+)"/.exec(lock)?.[1] ?? '') };
  },
};

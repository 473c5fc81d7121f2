import { posix } from 'node:path';
import { dialectNamed } from '../scripts/dialects.js';
import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { asOneQuery, whenPossible } from '../scripts/transaction-rules.js';

const isStep = (file: string): boolean => file.endsWith('/migration.sql');

/** A folder for each migration, with `migration.sql`. */
export const prisma: Tool = {
  name: 'prisma',
  recognises: ({ files }) => files.some(isStep),
  async read(folder) {
    const { repository, root } = folder;
    const lock = await repository.read(posix.join(root, 'migration_lock.toml'));
    const manifest = (await repository.readAbove(root, 'package.json')) ?? '';
    const [, major = 0, minor = 0] = /"prisma":\s*"\D*(\d+)\.(\d+)/.exec(manifest) ?? [];
    // From 7.4 on it sends the statements one by one.
    const splits = Number(major) * 100 + Number(minor) >= 704;
    const files = folder.files.filter((file) => isStep(file) || file.endsWith('/down.sql'));
    const scripts = await readMigrations({ ...folder, files }, { transaction: splits ? whenPossible : asOneQuery });
    for (const script of scripts) {
      const file = script.file.replace(/migration\.sql$/, 'down.sql');
      if (repository.has(file)) script.down = { file, sql: await repository.read(file) };
    }
    return { scripts, dialect: dialectNamed(/provider\s*=\s*"(\w+)"/.exec(lock)?.[1] ?? '') };
  },
};

import { readMigrations, versionNumber } from '../scripts/migration-files.js';
import { folderOf } from '../scripts/repository.js';
import type { Tool } from '../scripts/tool.js';
import { ONE_QUERY } from '../scripts/transaction-rules.js';

const isStep = (file: string): boolean => /\/(up|down)\.sql$/i.test(file);

/** A folder for each migration, with `up.sql`, `down.sql` and perhaps `metadata.toml`. */
export const diesel: Tool = {
  name: 'diesel',
  traits: { anyOrder: true },
  recognises: ({ files }) => files.filter(isStep).length > files.length / 2,
  async read(folder) {
    const { repository } = folder;
    // Diesel compares versions as text, without their dashes.
    const key = (file: string): string => file.replaceAll('-', '');
    const widths = new Set(folder.files.map((file) => /(?:^|\/)(\d+)[^/]*\/[^/]+$/.exec(key(file))?.[1]?.length ?? 14));
    const files = folder.files.filter(isStep);
    if (Math.min(...widths) >= 8) files.sort((a, b) => (key(a) < key(b) ? -1 : 1));
    const scripts = await readMigrations(
      { ...folder, files },
      {
        recordedAs: (file) => versionNumber(file)?.replaceAll('-', ''),
        queries: () => ONE_QUERY,
        async transaction(_up, file) {
          const metadata = await repository.read(`${folderOf(file)}/metadata.toml`);
          return /^\s*run_in_transaction\s*=\s*false/m.test(metadata) ? 'statement' : 'file';
        },
      },
    );
    return { scripts };
  },
};

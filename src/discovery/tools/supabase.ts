import { readMigrations } from '../scripts/migration-files.js';
import type { Tool } from '../scripts/tool.js';
import { whenPossible } from '../scripts/transaction-rules.js';

export function isSupabaseFolder(root: string): boolean {
  return /(^|\/)supabase\/migrations$/.test(root);
}

/** Timestamped files under `supabase/migrations`. What the platform provides is added in prelude.ts. */
export const supabase: Tool = {
  name: 'supabase',
  recognises: ({ root }) => isSupabaseFolder(root),
  read: async (folder) => ({ scripts: await readMigrations(folder, { transaction: whenPossible }) }),
};

import type { Clone } from '../../clone-provisioning/engine.js';

export async function searchPathOf(clone: Clone): Promise<string> {
  return (await clone.query('SHOW search_path')).rows[0]?.[0] ?? '';
}

export async function setSearchPath(clone: Clone, path: string): Promise<void> {
  await clone.query("SELECT set_config('search_path', $1, false)", [path]);
}

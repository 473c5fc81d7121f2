import type { Admin } from './admin.js';
import { applicationName, isTemplateName, parseCloneName } from './names.js';

const MINUTE = 60_000;
const TEMPLATE_LIFE_MS = 7 * 24 * 60 * MINUTE;
const MAX_TEMPLATES = 100;
/** A template used this lately may be about to be copied, so it stays even past the bound. */
const IN_USE_MS = 15 * MINUTE;

/** The databases and roles of engines that are gone, or past their expiry. */
async function abandonedClones(admin: Admin): Promise<string[]> {
  const found = await admin.query<{ name: string }>(`
    SELECT datname AS name FROM pg_database WHERE datname LIKE 'querydoc%' AND pg_has_role(datdba, 'USAGE')
    UNION SELECT rolname FROM pg_roles WHERE rolname LIKE 'querydoc%' AND pg_has_role(oid, 'USAGE')`);
  // Read second, so that an engine which starts in between is not taken for dead.
  const sessions = await admin.query<{ name: string }>(
    `SELECT application_name AS name FROM pg_stat_activity WHERE usename NOT LIKE 'querydoc\\_clone\\_%'`,
  );
  const alive = new Set(sessions.map(({ name }) => name));
  return found
    .map(({ name }) => name)
    .filter((name) => {
      const clone = parseCloneName(name);
      return clone && (clone.expiresAt < Date.now() || !alive.has(applicationName(clone.engineId)));
    });
}

async function staleTemplates(admin: Admin): Promise<string[]> {
  const found = await admin.query<{ name: string; usedAt: string | null }>(`
    SELECT datname AS name, split_part(left(shobj_description(oid, 'pg_database'), 20), ' ', 1) AS "usedAt"
    FROM pg_database WHERE datname LIKE 'querydoc%' AND pg_has_role(datdba, 'USAGE')`);
  return found
    .filter(({ name }) => isTemplateName(name))
    .map(({ name, usedAt }) => ({ name, idleMs: Date.now() - (Number(usedAt) || 0) }))
    .sort((a, b) => a.idleMs - b.idleMs)
    .filter(({ idleMs }, rank) => idleMs > (rank < MAX_TEMPLATES ? TEMPLATE_LIFE_MS : IN_USE_MS))
    .map(({ name }) => name);
}

/** Drops what killed processes left, and old templates. Whatever fails here is tried again by the next sweep. */
export async function sweep(admin: Admin): Promise<void> {
  for (const name of await abandonedClones(admin)) await admin.dropClone(name).catch(() => {});
  for (const name of await staleTemplates(admin)) await admin.query(`DROP DATABASE IF EXISTS ${name}`).catch(() => {});
}

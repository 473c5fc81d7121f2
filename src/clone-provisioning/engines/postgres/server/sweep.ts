import { quoteLiteral } from '../../../../sql/quote.js';
import type { Admin } from './admin.js';
import { applicationName, cloneName, isTemplateName, parseCloneName } from './names.js';

const MINUTE = 60_000;
const TEMPLATE_LIFE_MS = 7 * 24 * 60 * MINUTE;
const MAX_TEMPLATES = 100;
/** A template used this lately may be about to be copied, so it stays even past the bound. */
const IN_USE_MS = 15 * MINUTE;

const USED_AT = `coalesce(split_part(left(shobj_description(oid, 'pg_database'), 20), ' ', 1), '')`;

export interface StoredTemplate {
  name: string;
  usedAt: string;
}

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

export async function staleTemplates(admin: Admin): Promise<StoredTemplate[]> {
  const found = await admin.query<StoredTemplate>(`
    SELECT datname AS name, ${USED_AT} AS "usedAt"
    FROM pg_database WHERE datname LIKE 'querydoc%' AND pg_has_role(datdba, 'USAGE')`);
  const idleMs = ({ usedAt }: StoredTemplate): number => Date.now() - (Number(usedAt) || 0);
  return found
    .filter(({ name }) => isTemplateName(name))
    .sort((a, b) => idleMs(a) - idleMs(b))
    .filter((template, rank) => idleMs(template) > (rank < MAX_TEMPLATES ? TEMPLATE_LIFE_MS : IN_USE_MS));
}

/**
 * Drops a template unless a review has taken it up since it was listed. The rename locks it, so a review either
 * marked it before and keeps it, or finds it gone and builds it again.
 */
export async function dropUnused(admin: Admin, { name, usedAt }: StoredTemplate): Promise<void> {
  const doomed = cloneName(admin.engineId, 0);
  // With a newer mark the division fails, which undoes the rename.
  await admin.query(`
    ALTER DATABASE ${name} RENAME TO ${doomed};
    SELECT 1 / count(*) FROM pg_database WHERE datname = '${doomed}' AND ${USED_AT} = ${quoteLiteral(usedAt)}`);
  await admin.dropClone(doomed);
}

/** Drops what killed processes left, and old templates. Whatever fails here is tried again by the next sweep. */
export async function sweep(admin: Admin): Promise<void> {
  for (const name of await abandonedClones(admin)) {
    await admin.dropDatabasesOf(name).catch(() => {});
    await admin.dropClone(name).catch(() => {});
  }
  for (const template of await staleTemplates(admin)) await dropUnused(admin, template).catch(() => {});
}

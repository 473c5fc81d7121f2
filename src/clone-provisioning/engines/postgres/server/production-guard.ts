import { randomInt } from 'node:crypto';
import { UserError } from '../../../../schemas/user-error.js';
import { DEFAULT_TIMEOUT_MS } from '../../resources/engine-limits.js';
import { WireClone } from '../wire/wire-clone.js';
import type { Admin } from './admin.js';
import { logIn, parseServerUrl } from './server-url.js';

/** A lock taken through one URL shows through the other only on the same server, however each is spelled. */
async function isSameServer(admin: Admin, sourceUrl: string): Promise<boolean> {
  const server = parseServerUrl(sourceUrl, '--source-url');
  const source = new WireClone(
    { connect: () => logIn(server, {}), kill: async (reason) => reason },
    DEFAULT_TIMEOUT_MS,
  );
  try {
    const key = [randomInt(2 ** 31), randomInt(2 ** 31)];
    await source.query('BEGIN READ ONLY');
    await source.query('SELECT pg_catalog.pg_advisory_xact_lock_shared($1, $2)', key.map(String));
    const seen = await admin.query(
      `SELECT FROM pg_locks WHERE locktype = 'advisory' AND classid = $1 AND objid = $2`,
      key,
    );
    return seen.length > 0;
  } finally {
    source.end();
  }
}

async function signOfProduction(admin: Admin, sourceUrl?: string): Promise<string | null> {
  const [row] = await admin.query<{ sign: string | null }>(`
    SELECT CASE
      WHEN pg_is_in_recovery() THEN 'it is a replica'
      WHEN EXISTS (SELECT FROM pg_stat_replication) THEN 'it has replicas'
      WHEN EXISTS (SELECT FROM pg_replication_slots) THEN 'it has replication slots for replicas'
    END AS sign`);
  if (row?.sign) return row.sign;
  return sourceUrl && (await isSameServer(admin, sourceUrl)) ? 'it is also the server of --source-url' : null;
}

export async function refuseProduction(admin: Admin, sourceUrl?: string): Promise<void> {
  const sign = await signOfProduction(admin, sourceUrl);
  if (!sign) return;
  throw new UserError(
    `The clone server looks like production: ${sign}.`,
    'Point --clone-url at a disposable server, or pass --allow-production-clone if you are sure.',
  );
}

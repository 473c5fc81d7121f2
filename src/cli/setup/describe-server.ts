import {
  findInstalledPostgres,
  HOW_TO_GET_A_SERVER,
} from '../../clone-provisioning/engines/postgres/server/throwaway/installed-postgres.js';
import { parseServerUrl, placeOf } from '../../clone-provisioning/engines/postgres/server/server-url.js';

/** The PostgreSQL server that an application's commands would run against. */
export type ServerChoice = { from: 'clone_url'; address: string } | { from: 'installed'; bin: string; version: string };

/** Nothing is started or connected to. */
export async function chooseServer(cloneUrl: string | undefined): Promise<ServerChoice | null> {
  if (cloneUrl) return { from: 'clone_url', address: placeOf(parseServerUrl(cloneUrl, '--clone-url')) };
  const installed = await findInstalledPostgres();
  return installed && { from: 'installed', ...installed };
}

export function describeServer(server: ServerChoice | null): string {
  if (!server) return `An application's commands need a PostgreSQL server, and none was found. ${HOW_TO_GET_A_SERVER}`;
  const which =
    server.from === 'clone_url'
      ? `the server of --clone-url, at ${server.address}`
      : `a throwaway PostgreSQL ${server.version}, started from ${server.bin}`;
  return `An application's commands would use ${which}.`;
}

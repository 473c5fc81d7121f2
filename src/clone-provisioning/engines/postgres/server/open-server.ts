import type { EngineOptions } from '../../../engine.js';
import { Admin } from './admin.js';
import { refuseProduction } from './production-guard.js';
import { parseServerUrl } from './server-url.js';

export interface CloneServer {
  admin: Admin;
  /** A throwaway server takes its databases with it, so they need not be dropped. */
  isThrowaway: boolean;
  close(): Promise<void>;
}

/** The server of `--clone-url`, or else a throwaway one from the PostgreSQL that is installed. */
export async function openServer({ cloneUrl, sourceUrl, allowProductionClone }: EngineOptions): Promise<CloneServer> {
  const own = cloneUrl ? null : await (await import('./throwaway/throwaway-server.js')).startThrowawayServer();
  let admin: Admin | undefined;
  const close = async (): Promise<void> => {
    await admin?.close();
    await own?.stop();
  };
  try {
    admin = await Admin.connect(parseServerUrl(own?.url ?? cloneUrl ?? '', '--clone-url'));
    if (!own && !allowProductionClone) await refuseProduction(admin, sourceUrl);
    return { admin, isThrowaway: own !== null, close };
  } catch (error) {
    await close();
    throw error;
  }
}

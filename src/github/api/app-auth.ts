import { createHash } from 'node:crypto';
import { createAppAuth } from '@octokit/auth-app';
import { Octokit } from '@octokit/rest';
import type { Identity } from './identity.js';
import { createClient } from './client.js';
import { nullIfRefused } from './request-errors.js';

interface AppCredentials {
  appId: number;
  privateKey: string;
  baseUrl: string;
}

export interface GitHubApp {
  /** Acts as the App itself, outside any installation. */
  client: Octokit;
  installationToken(installation: number, refresh: boolean): Promise<string>;
  identity(): Promise<Identity>;
}

export function openApp({ appId, privateKey, baseUrl }: AppCredentials): GitHubApp {
  const timed: typeof fetch = (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(30_000) });
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const auth = createAppAuth({
    appId,
    privateKey,
    request: new Octokit({ baseUrl, log, request: { fetch: timed } }).request,
  });
  const client = createClient({ baseUrl, maxWaitMs: 0, token: async () => (await auth({ type: 'app' })).token });
  const key = createHash('sha256')
    .update(`markers:${privateKey.replace(/\s/g, '')}`)
    .digest();
  let identity: Identity | undefined;

  return {
    client,
    async installationToken(installationId, refresh) {
      return (await auth({ type: 'installation', installationId, refresh })).token;
    },
    async identity() {
      if (!identity) {
        const slug = (await nullIfRefused(client.apps.getAuthenticated()))?.data?.slug;
        identity = { login: slug ? `${slug}[bot]` : null, appId, key };
      }
      return identity;
    },
  };
}

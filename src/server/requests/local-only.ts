import { isIP } from 'node:net';

export const MAX_BODY_BYTES = 1024 * 1024;

/**
 * Why a request is refused, or null. A foreign name in Host is how DNS rebinding reaches a local port, and a foreign
 * Origin is another site's page. An address can't be rebound, but only a server told to listen widely expects one.
 */
export function whyForeign(host: string | undefined, origin: string | undefined, listeningOn: string): string | null {
  const name = URL.canParse(`http://${host}`) ? new URL(`http://${host}`).hostname.replace(/^\[|\]$/g, '') : '';
  const isWide = ['0.0.0.0', '::'].includes(listeningOn);
  const isOurs = ['localhost', '127.0.0.1', '::1', listeningOn].includes(name) || (isWide && isIP(name) !== 0);
  if (!isOurs) return 'The Host header does not name this server.';
  return origin === undefined || origin === `http://${host}` ? null : 'Requests from another origin are refused.';
}

import type { Duplex } from 'node:stream';
import pg from 'pg';
import { messageOf, UserError } from '../../../../schemas/user-error.js';
import { Connection } from '../wire/connection.js';

const CONNECT_TIMEOUT_MS = 10_000;

/** A server that the user named, and the flag that they named it with. */
export interface ServerUrl {
  url: URL;
  flag: '--clone-url' | '--source-url';
}

export function parseServerUrl(text: string, flag: ServerUrl['flag']): ServerUrl {
  // A socket URL such as postgres://me@/db?host=/run has no host, which URL refuses.
  const url = URL.parse(text.trim()) ?? URL.parse(text.trim().replace('@/', '@localhost/'));
  if (url && ['postgres:', 'postgresql:'].includes(url.protocol) && !url.hash) return { url, flag };
  throw new UserError(
    `The value of ${flag} is not a PostgreSQL URL.`,
    'Write it as postgres://user:password@host:5432/database, and percent-encode any of @ : / ? # in the password.',
  );
}

/** The same server and TLS options, with another login. */
export function withLogin(server: ServerUrl, login: { user: string; password: string; database: string }): ServerUrl {
  const url = new URL(server.url);
  url.pathname = `/${login.database}`;
  url.searchParams.set('user', login.user);
  url.searchParams.set('password', login.password);
  return { ...server, url };
}

export function clientConfig(
  { url }: ServerUrl,
  applicationName: string,
  settings: Record<string, string> = {},
): pg.ClientConfig {
  const full = new URL(url);
  const options = Object.entries(settings).map(([name, value]) => `-c ${name}=${value.replace(/[\s\\]/g, '\\$&')}`);
  full.searchParams.set('application_name', applicationName);
  full.searchParams.set('options', [url.searchParams.get('options') ?? '', ...options].join(' ').trim());
  return { connectionString: full.href, connectionTimeoutMillis: CONNECT_TIMEOUT_MS, keepAlive: true };
}

function fixFor(code: string, flag: string): string {
  if (code.startsWith('28')) return `Check the user and password in ${flag}, and the server's pg_hba.conf.`;
  if (code === '08P01') return `Connect ${flag} straight to PostgreSQL, not through a pooler such as PgBouncer.`;
  if (code === '3D000') return `Name a database that exists in ${flag}, such as "postgres".`;
  return `Check that the server is running, and the host, port and sslmode in ${flag}.`;
}

/** The host and port, with no login. */
export function placeOf({ url }: ServerUrl): string {
  return url.searchParams.get('host') ?? `${url.hostname || 'localhost'}:${url.port || 5432}`;
}

export function unreachable(server: ServerUrl, error: unknown): UserError {
  const { flag } = server;
  // When a password is needed and missing, `pg` fails by itself, with no code.
  const code = String((error as { code?: string }).code ?? (/password/.test(messageOf(error)) ? '28P01' : ''));
  return new UserError(
    `Can't connect to the server of ${flag} at ${placeOf(server)}: ${messageOf(error) || code}.`,
    fixFor(code, flag),
  );
}

/** A session that has logged in, and what the server said as it did. */
export interface OpenSession {
  stream: Duplex;
  status: Record<string, string>;
  pid: number;
  secret: number;
}

/** Logs in with `pg`, which knows TLS and every kind of password, and then takes over its socket. */
export async function openSession(
  server: ServerUrl,
  settings: Record<string, string>,
  name: string,
): Promise<OpenSession> {
  const client = new pg.Client(clientConfig(server, name, settings)).on('error', () => {});
  const session = { status: {} as Record<string, string>, pid: 0, secret: 0 };
  client.connection
    .on('parameterStatus', ({ parameterName, parameterValue }) => (session.status[parameterName] = parameterValue))
    .on('backendKeyData', ({ processID, secretKey }) => Object.assign(session, { pid: processID, secret: secretKey }));
  await client.connect();
  return { ...session, stream: client.connection.stream.removeAllListeners('data') };
}

export async function logIn(
  server: ServerUrl,
  settings: Record<string, string>,
  name = 'querydoc',
): Promise<Connection> {
  try {
    return new Connection((await openSession(server, settings, name)).stream);
  } catch (error) {
    throw unreachable(server, error);
  }
}

import { execFile, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chown, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, UserError } from '../../../../../schemas/user-error.js';
import { endWithUs } from '../../../resources/end-with-us.js';
import { newLoginSecret } from '../../../resources/login-secret.js';
import { findInstalledPostgres, HOW_TO_GET_A_SERVER, type InstalledPostgres } from './installed-postgres.js';
import { DATA_FOLDER, newCluster, type ServerProcess } from './new-cluster.js';

export interface ThrowawayServer {
  /** A superuser's. */
  url: string;
  /** Ends the server and deletes its files. */
  stop(): Promise<void>;
}

const SETTINGS = Object.entries({
  listen_addresses: '127.0.0.1',
  unix_socket_directories: '',
  max_connections: 300,
  max_locks_per_transaction: 256,
  timezone: 'UTC',
  fsync: 'off',
  full_page_writes: 'off',
  wal_level: 'minimal',
  max_wal_senders: 0,
  // Its log is read only to learn that it is ready.
  log_min_messages: 'log',
  log_checkpoints: 'off',
}).map(([name, value]) => `--${name}=${value}`);

const run = promisify(execFile);

/** PostgreSQL refuses to run as root. */
async function unprivilegedUser(): Promise<{ uid: number; gid: number } | null> {
  if (process.getuid?.() !== 0) return null;
  const id = async (flag: string): Promise<number> => Number((await run('id', [flag, 'nobody'])).stdout);
  return { uid: await id('-u'), gid: await id('-g') };
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}

/** Set in single-user mode, so that the server never listens without it. */
async function setPassword({ bin }: InstalledPostgres, options: ServerProcess): Promise<string> {
  const { password, verifier } = newLoginSecret();
  await writeFile(join(options.cwd, DATA_FOLDER, 'pg_hba.conf'), 'host all all 127.0.0.1/32 scram-sha-256\n');
  const single = run(join(bin, 'postgres'), ['--single', '-F', '-D', DATA_FOLDER, 'postgres'], options);
  single.child.stdin?.on('error', () => {}).end(`ALTER ROLE postgres PASSWORD '${verifier}'\n`);
  await single;
  return password;
}

function ready(server: ChildProcess): Promise<void> {
  return new Promise((resolve, reject) => {
    let log = '';
    server.stderr?.on('data', (chunk: Buffer) => {
      log = (log + chunk.toString()).slice(-1000);
      if (log.includes('ready to accept connections')) resolve();
    });
    server.on('error', reject).on('close', () => reject(new Error(log.trim())));
  });
}

/** Starts a server from the PostgreSQL that is installed: on loopback, with a random password, and gone when we are. */
export async function startThrowawayServer(): Promise<ThrowawayServer> {
  const installed = await findInstalledPostgres();
  if (!installed) throw new UserError(`This needs a PostgreSQL server, and none was found. ${HOW_TO_GET_A_SERVER}`);
  const user = await unprivilegedUser();
  // Root's own temporary folder may be closed to that user.
  const folder = await mkdtemp(join(user ? '/tmp' : tmpdir(), 'querydoc-server-'));
  let server: ChildProcess | undefined;
  let release = endWithUs({ folder });
  const stop = async (): Promise<void> => {
    if (server?.exitCode === null && server.signalCode === null && server.kill('SIGQUIT')) await once(server, 'exit');
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    release();
  };
  try {
    if (user) await chown(folder, user.uid, user.gid);
    const { PATH, LD_LIBRARY_PATH } = process.env;
    const options = { cwd: folder, env: { PATH, LD_LIBRARY_PATH, LC_ALL: 'C' }, ...user };
    await newCluster(installed, options);
    const [password, port] = [await setPassword(installed, options), await freePort()];
    server = spawn(join(installed.bin, 'postgres'), ['-D', DATA_FOLDER, `--port=${port}`, ...SETTINGS], {
      ...options,
      detached: true,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    release();
    release = endWithUs({ pid: server.pid, signal: 'QUIT', folder });
    await ready(server);
    return { url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres`, stop };
  } catch (error) {
    await stop();
    const asRoot = user ? ' As root it is run as the user `nobody`, who must be able to read that folder.' : '';
    throw new UserError(
      `The PostgreSQL in ${installed.bin} did not start: ${messageOf(error).trim()}`,
      `Name another with QUERYDOC_POSTGRES_BIN, or pass --clone-url.${asRoot}`,
    );
  }
}

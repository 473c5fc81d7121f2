import { execFile, execFileSync, spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { locate } from './programs.js';

/** A server on a free loopback port, with its files in a temporary folder. */
export interface Service {
  url: string;
  port: number;
  /** Ends the server and deletes its files. */
  stop(): Promise<void>;
  /** Ends the server at once, as a crash would, and keeps its files. */
  kill(): Promise<void>;
  /** Shuts down if running, then starts again with the same port and files. */
  restart(): Promise<void>;
}

export interface PostgresOptions {
  /** Starts a streaming replica of this server. */
  replicaOf?: Service;
  /** Asks every login for a SCRAM password, and gives `postgres` this one. */
  password?: string;
  settings?: Record<string, string>;
}

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

interface Launch {
  command: string[];
  options: SpawnOptions;
  folder: string;
  ready: RegExp;
  signals: { shutDown: NodeJS.Signals; crash: NodeJS.Signals };
}

async function launch({ command, options, folder, ready, signals }: Launch) {
  let child: ChildProcess;
  const onExit = () => void child.kill(signals.crash);

  const start = () =>
    new Promise<void>((resolve, reject) => {
      child = spawn(command[0]!, command.slice(1), { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
      let log = '';
      const read = (chunk: Buffer) => {
        log = log.slice(-2000) + chunk;
        if (ready.test(log)) resolve();
      };
      child.stdout!.on('data', read);
      child.stderr!.on('data', read);
      child.on('error', reject).on('close', () => reject(new Error(`${command[0]} did not start:\n${log}`)));
    });

  async function end(signal: NodeJS.Signals) {
    if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit');
  }

  process.on('exit', onExit);
  await start();
  return {
    kill: () => end(signals.crash),
    restart: () => end(signals.shutDown).then(start),
    async stop() {
      process.off('exit', onExit);
      await end(signals.crash);
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}

/** PostgreSQL refuses to run as root. */
function unprivilegedUser() {
  if (process.getuid?.() !== 0) return null;
  const id = (flag: string) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

export async function startPostgres({ replicaOf, password, settings }: PostgresOptions = {}): Promise<Service> {
  const { bin, env } = locate('initdb');
  const folder = mkdtempSync(join(tmpdir(), 'querydoc-postgres-'));
  const data = join(folder, 'data');
  const user = unprivilegedUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { env, cwd: folder, ...user };
  const run = (program: string, ...args: string[]) => promisify(execFile)(join(bin, program), args, options);

  if (replicaOf) {
    await run(
      'pg_basebackup',
      '-D',
      data,
      '-d',
      replicaOf.url,
      '--write-recovery-conf',
      '--checkpoint=fast',
      '--no-sync',
    );
  } else {
    writeFileSync(join(folder, 'password'), password ?? '', { mode: 0o644 });
    const auth = password ? ['--auth=scram-sha-256', '--pwfile=password'] : ['--auth=trust'];
    await run('initdb', '-D', data, '-U', 'postgres', '-E', 'UTF8', '--locale=C', '--no-sync', ...auth);
  }

  const port = await freePort();
  const libraries = (await run('pg_config', '--pkglibdir').catch(() => null))?.stdout.trim() ?? join(bin, '../lib');
  const hasStatistics = ['so', 'dylib'].some((suffix) => existsSync(join(libraries, `pg_stat_statements.${suffix}`)));
  const all = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    fsync: 'off',
    full_page_writes: 'off',
    max_connections: 200,
    shared_preload_libraries: hasStatistics ? 'pg_stat_statements' : '',
    ...settings,
  };
  const controls = await launch({
    command: [join(bin, 'postgres'), '-D', data, ...Object.entries(all).map(([name, value]) => `--${name}=${value}`)],
    options,
    folder,
    ready: /ready to accept (read.only )?connections/,
    signals: { shutDown: 'SIGINT', crash: 'SIGQUIT' },
  });
  if (replicaOf) return { url: Object.assign(new URL(replicaOf.url), { port }).href, port, ...controls };
  const login = password ? `postgres:${encodeURIComponent(password)}` : 'postgres';
  return { url: `postgres://${login}@127.0.0.1:${port}/postgres`, port, ...controls };
}

/** Its append-only file keeps the data through `kill` and `restart`. */
export async function startRedis(): Promise<Service> {
  const { bin, env } = locate('redis-server');
  const folder = mkdtempSync(join(tmpdir(), 'querydoc-redis-'));
  const port = await freePort();
  const controls = await launch({
    command: [
      join(bin, 'redis-server'),
      '--port',
      `${port}`,
      '--bind',
      '127.0.0.1',
      '--appendonly',
      'yes',
      '--save',
      '',
    ],
    options: { env, cwd: folder },
    folder,
    ready: /Ready to accept connections/,
    signals: { shutDown: 'SIGTERM', crash: 'SIGKILL' },
  });
  return { url: `redis://127.0.0.1:${port}`, port, ...controls };
}

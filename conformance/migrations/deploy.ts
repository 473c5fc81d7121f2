import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { folderWith } from '../../test/support/program.js';
import { withClient } from '../support/database.js';
import { tryRun } from '../support/run.js';
import { fixturePath } from './pins.js';
import type { Files, RealTool } from './tools.js';

export interface Deployed {
  outcome: 'passes' | 'fails' | 'hangs';
  output: string;
  /** The objects of the statements that were committed, in order, by transaction. */
  transactions: string[][];
  blocked: boolean;
}

/** A build of an index that waits for a session which itself waits for nothing. */
const STUCK = `SELECT FROM pg_stat_activity waiting JOIN pg_stat_activity idle ON idle.pid = ANY (pg_blocking_pids(waiting.pid))
  WHERE waiting.datname = current_database() AND idle.state = 'idle in transaction' AND waiting.query_start < now() - interval '1 s'`;

/** Has the real tool migrate the database at `url` to these files. */
export async function runTool(
  tool: RealTool,
  files: Files,
  url: string,
): Promise<Pick<Deployed, 'outcome' | 'output'>> {
  const address = Object.assign(new URL(url), { protocol: 'postgres:', search: 'sslmode=disable' });
  const { command, env } = await tool.command(address);
  const stuck = new AbortController();
  const look = () => withClient(url, async (client) => (await client.query(STUCK)).rowCount && stuck.abort());
  let looking: Promise<unknown> = Promise.resolve();
  const timer = setInterval(() => (looking = looking.then(look)), 1000);
  const options = { cwd: folderWith(files), env: { DATABASE_URL: address.href, ...env }, signal: stuck.signal };
  const { code, output } = await tryRun(command, options).finally(() => (clearInterval(timer), looking));
  return { outcome: stuck.signal.aborted ? 'hangs' : code === 0 ? 'passes' : 'fails', output };
}

/** From now on the server notes what is done to the database. */
export async function watch(url: string) {
  await withClient(url, (client) => client.query(readFileSync(fixturePath('watch.sql'), 'utf8')));
}

/** Lends a copy of the database at `url`. */
export async function withCopy<T>(url: string, use: (url: string) => Promise<T>) {
  const name = `conformance_${randomUUID().replaceAll('-', '')}`;
  const at = (pathname: string) => Object.assign(new URL(url), { pathname }).href;
  const onServer = (sql: string) => withClient(at('postgres'), (client) => client.query(sql));
  await onServer(`CREATE DATABASE ${name} TEMPLATE ${new URL(url).pathname.slice(1)}`);
  return use(at(name)).finally(() => onServer(`DROP DATABASE ${name} WITH (FORCE)`));
}

/** Migrates a watched database, and says what the server has seen of it. */
export async function deploy(tool: RealTool, files: Files, url: string): Promise<Deployed> {
  const result = await runTool(tool, files, url);
  const { rows } = await withClient(url, (client) =>
    client.query(
      'SELECT array_agg(object ORDER BY id) AS objects, bool_or(blocked) AS blocked FROM watch.seen GROUP BY xid ORDER BY min(id)',
    ),
  );
  return { ...result, transactions: rows.map(({ objects }) => objects), blocked: rows.some(({ blocked }) => blocked) };
}

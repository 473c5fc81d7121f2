import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { UserError } from '../../../../schemas/user-error.js';
import { applicationName, newEngineId } from './names.js';
import { OLDEST_MAJOR } from './throwaway/installed-postgres.js';
import { clientConfig, unreachable, type ServerUrl } from './server-url.js';

const ADMIN_SETTINGS = { statement_timeout: '600000', synchronous_commit: 'off', search_path: 'pg_catalog' };

export const codeOf = (error: unknown): string => String((error as { code?: string } | null)?.code ?? '');

interface ServerFacts {
  user: string;
  superuser: boolean;
  able: boolean;
  version: string;
  major: number;
  /** Whether it can notice, in the middle of a statement, that the client has gone. */
  checksClients: boolean;
}

function newPool(server: ServerUrl, engineId: string, max: number): pg.Pool {
  const config = clientConfig(server, applicationName(engineId), ADMIN_SETTINGS);
  // Idle connections stay, since they show a sweep that this engine is alive.
  const pool = new pg.Pool({ ...config, max, idleTimeoutMillis: 0, allowExitOnIdle: true });
  return pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
}

/** The privileged side of a clone server. It never runs a user's SQL, nor enters a database that has held any. */
export class Admin {
  readonly engineId = newEngineId();
  facts!: ServerFacts;
  private readonly pool: pg.Pool;
  /** Apart from the rest, so that a watchdog never waits behind a slow copy. */
  private readonly urgentPool: pg.Pool;

  private constructor(readonly server: ServerUrl) {
    this.pool = newPool(server, this.engineId, 4);
    this.urgentPool = newPool(server, this.engineId, 2);
  }

  static async connect(server: ServerUrl): Promise<Admin> {
    const admin = new Admin(server);
    try {
      const [facts] = await admin.query<ServerFacts>(`
        SELECT rolname AS user, rolsuper AS superuser, rolsuper OR (rolcreatedb AND rolcreaterole) AS able,
          split_part(current_setting('server_version'), ' ', 1) AS version,
          current_setting('server_version_num')::int / 10000 AS major,
          current_setting('server_version_num')::int >= 140000 AND version() LIKE '%linux%' AS "checksClients"
        FROM pg_roles WHERE rolname = current_user`);
      admin.facts = requireUsable(facts as ServerFacts);
      return admin;
    } catch (error) {
      await admin.close();
      throw error;
    }
  }

  query<Row>(sql: string, params?: unknown[]): Promise<Row[]> {
    return this.queryOn(this.pool, sql, params);
  }

  urgently<Row>(sql: string, params?: unknown[]): Promise<Row[]> {
    return this.queryOn(this.urgentPool, sql, params);
  }

  /** Whether the server is down, or has ended all sessions since `time`, as it does when it restarts or crashes. */
  async hasRestartedSince(time: number): Promise<boolean> {
    const sql = `SELECT FROM pg_stat_activity WHERE usename = current_user AND now() - backend_start > $1 * interval '1 ms'`;
    return (await this.urgently(sql, [Date.now() - time]).catch(() => [])).length === 0;
  }

  /** Ends every session that logged in as `role`, and waits until they are gone. */
  async terminate(role: string): Promise<void> {
    const sql = 'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = $1';
    for (let wait = 2; wait < 5000 && (await this.urgently(sql, [role])).length > 0; wait *= 1.5) await sleep(wait);
  }

  /** Drops the database and the role of this name, whichever exist. */
  async dropClone(name: string): Promise<void> {
    await this.terminate(name);
    await this.query(
      `DROP DATABASE IF EXISTS ${name} ${this.facts.major >= 13 && this.facts.superuser ? '(FORCE)' : ''}`,
    );
    await this.query(`DROP ROLE IF EXISTS ${name}`);
  }

  /** An application's role may have made any number. */
  async dropDatabasesOf(role: string): Promise<void> {
    await this.terminate(role);
    const sql =
      'SELECT quote_ident(datname) AS name, datistemplate FROM pg_database WHERE pg_get_userbyid(datdba) = $1';
    for (const { name, datistemplate } of await this.query<{ name: string; datistemplate: boolean }>(sql, [role])) {
      if (datistemplate) await this.query(`ALTER DATABASE ${name} IS_TEMPLATE false`);
      await this.query(`DROP DATABASE IF EXISTS ${name}`);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.pool.end(), this.urgentPool.end()]);
  }

  private async queryOn<Row>(pool: pg.Pool, sql: string, params?: unknown[]): Promise<Row[]> {
    const client = await pool.connect().catch((error: unknown) => Promise.reject(unreachable(this.server, error)));
    try {
      return (await client.query(sql, params)).rows as Row[];
    } finally {
      client.release();
    }
  }
}

function requireUsable(facts: ServerFacts): ServerFacts {
  if (facts.major < OLDEST_MAJOR) {
    throw new UserError(`The clone server runs PostgreSQL ${facts.version}.`, `Use version ${OLDEST_MAJOR} or later.`);
  }
  if (facts.able) return facts;
  throw new UserError(
    `The user in --clone-url can't create both databases and roles.`,
    `Run ALTER ROLE ${pg.escapeIdentifier(facts.user)} CREATEDB CREATEROLE on the clone server.`,
  );
}

import { randomBytes } from 'node:crypto';
import pg from 'pg';
import type { Clone } from '../../../engine.js';
import { DEFAULT_TIMEOUT_MS, maxCloneBytes } from '../../resources/engine-limits.js';
import { newLoginSecret } from '../../resources/login-secret.js';
import { Connection } from '../wire/connection.js';
import { WireClone } from '../wire/wire-clone.js';
import { createEmptyDatabase } from './empty-template.js';
import { cloneName } from './names.js';
import type { CloneServer } from './open-server.js';
import { openSession, withLogin, type OpenSession } from './server-url.js';

const LIFE_MS = 24 * 3_600_000;
/** Test runners enter one of these to make their own databases. */
const MAINTENANCE = ['postgres', 'template1'];

/** The SQLSTATEs with which a client is turned away. */
export const REFUSALS = { wrongPassword: '28P01', noSuchDatabase: '3D000', connectionFailed: '08006' };

/**
 * The unprivileged role that an application's commands work as, and its first database. It may make more, and
 * `connect` leads only to those that it owns.
 */
export class ApplicationLogin {
  readonly role: string;
  /** Short, since test runners add to it. */
  readonly database = `querydoc_${randomBytes(5).toString('hex')}`;
  private readonly secret = newLoginSecret();
  private maintenance: Promise<string> | undefined;

  constructor(private readonly server: CloneServer) {
    this.role = cloneName(server.admin.engineId, Date.now() + LIFE_MS);
  }

  async create(): Promise<void> {
    const { role, server } = this;
    const { superuser, user, major } = server.admin.facts;
    await server.admin.query(`
      CREATE ROLE ${role} LOGIN CREATEDB PASSWORD '${this.secret.verifier}' ${superuser ? '' : `ROLE ${pg.escapeIdentifier(user)}`};
      ${superuser ? `ALTER ROLE ${role} SET temp_file_limit = ${Math.ceil(maxCloneBytes() / 1024)};` : ''}`);
    // Tests empty their tables with the foreign keys switched off. The grant would outlast the role on a shared server.
    if (server.isThrowaway && major >= 15)
      await server.admin.query(`GRANT SET ON PARAMETER session_replication_role TO ${role}`);
    await this.createDatabase(this.database);
  }

  /** Drops all that it made, and starts again with one empty database. */
  async reset(): Promise<void> {
    await this.server.admin.dropDatabasesOf(this.role);
    this.maintenance = undefined;
    await this.createDatabase(this.database);
  }

  async drop(): Promise<void> {
    const { admin, isThrowaway } = this.server;
    await admin.dropDatabasesOf(this.role);
    if (!isThrowaway) await admin.dropClone(this.role);
  }

  /** `parameters` are those of a client's startup message. */
  async connect(asked: string, parameters: Record<string, string> = {}): Promise<OpenSession> {
    const { admin } = this.server;
    const database = MAINTENANCE.includes(asked)
      ? await (this.maintenance ??= this.createDatabase(`${this.database}_postgres`))
      : asked;
    const owned = 'SELECT FROM pg_database WHERE datname = $1::name AND pg_get_userbyid(datdba) = $2';
    if (database !== this.database && (await admin.query(owned, [database, this.role])).length === 0)
      throw Object.assign(new Error(`database "${database}" does not exist`), { code: REFUSALS.noSuchDatabase });

    const { options = '', application_name: name = '', ...settings } = parameters;
    const server = withLogin(admin.server, { user: this.role, password: this.secret.password, database });
    server.url.searchParams.set('options', `${server.url.searchParams.get('options') ?? ''} ${options}`);
    const known = Object.entries(settings).filter(([key]) => key !== 'replication' && !key.startsWith('_pq_.'));
    return openSession(server, Object.fromEntries(known), name);
  }

  async cancel(pid: number): Promise<void> {
    const sql = 'SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE pid = $1 AND usename = $2';
    await this.server.admin.urgently(sql, [pid, this.role]);
  }

  /** A session of our own in one of its databases. */
  session(database: string): Clone & { end(): void } {
    const connect = async (): Promise<Connection> => new Connection((await this.connect(database)).stream);
    return new WireClone({ connect, kill: async (reason) => reason }, DEFAULT_TIMEOUT_MS);
  }

  private async createDatabase(name: string): Promise<string> {
    const { admin } = this.server;
    await createEmptyDatabase(admin, name, this.role);
    await admin.query(`REVOKE ALL ON DATABASE ${name} FROM PUBLIC; ALTER DATABASE ${name} OWNER TO ${this.role}`);
    return name;
  }
}

import pg from 'pg';
import { messageOf } from '../../../../schemas/user-error.js';
import { maxCloneBytes, sizeLimitError } from '../../resources/engine-limits.js';
import { SqlError } from '../../../engine.js';
import { ConnectionLost, type Connection } from '../wire/connection.js';
import { CLONE_SETTINGS, finishBuild } from '../wire/session-settings.js';
import { WireClone, type Backend } from '../wire/wire-clone.js';
import type { Admin } from './admin.js';
import { newLoginSecret } from '../../resources/login-secret.js';
import { logIn, withLogin } from './server-url.js';

const SIZE_CHECK_MS = 1000;
/** Sessions are led into deadlocks on purpose, and the default would make each cost a second. */
const DEADLOCK_CHECK_MS = 20;

interface CloneSpec {
  /** Of both the database and the role that logs in to it. */
  name: string;
  template: string;
  owner: string;
  searchPath: string;
  timeoutMs: number;
}

/**
 * One database and the throwaway role that alone may enter it. The role acts as the scope's owner, which holds every
 * object that came from the template; sessions and settings belong to the login, so jobs share neither.
 */
export class ServerClone implements Backend {
  readonly clone: WireClone;
  private readonly secret = newLoginSecret();
  private readonly maxBytes = maxCloneBytes();
  private sizeCheck?: NodeJS.Timeout;
  private oversized = false;
  private connectedAt = 0;

  constructor(
    private readonly admin: Admin,
    private readonly spec: CloneSpec,
  ) {
    this.clone = new WireClone(this, spec.timeoutMs);
  }

  async create(): Promise<void> {
    await this.createDatabaseAndRole();
    await this.clone.open();
    this.sizeCheck = setInterval(() => this.checkSize().catch(() => {}), SIZE_CHECK_MS).unref();
  }

  connect(): Promise<Connection> {
    const { name, owner, searchPath } = this.spec;
    this.connectedAt = Date.now();
    const server = withLogin(this.admin.server, { user: name, password: this.secret.password, database: name });
    const orphanCheck: Record<string, string> = this.admin.facts.checksClients
      ? { client_connection_check_interval: '1000' }
      : {};
    return logIn(server, { ...CLONE_SETTINGS, ...orphanCheck, role: owner, search_path: searchPath });
  }

  async cancel(): Promise<void> {
    await this.admin.urgently('SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE usename = $1', [
      this.spec.name,
    ]);
  }

  async kill(reason: unknown): Promise<unknown> {
    const { name } = this.spec;
    if (reason instanceof ConnectionLost && (!reason.cause || (await this.admin.hasRestartedSince(this.connectedAt)))) {
      // The statement is not to blame, so this must not become a finding.
      return new Error(`Lost the connection to the clone server: ${reason.message}`);
    }
    if (this.oversized) {
      await this.admin.dropClone(name);
      await this.createDatabaseAndRole();
      this.oversized = false;
    } else {
      await this.admin.terminate(name);
      // A role can change its own password and defaults.
      await this.withPassword((password) =>
        this.admin.urgently(`
        ALTER ROLE ${name} PASSWORD '${password}';
        ALTER ROLE ${name} RESET ALL;
        ALTER ROLE ${name} IN DATABASE ${name} RESET ALL;
        ${this.roleLimits()}`),
      );
    }
    return reason;
  }

  /** Leaves nothing of the login in the database, so that it can become a template. Gives its `search_path`. */
  async release(): Promise<string> {
    const { name, owner } = this.spec;
    const searchPath = await finishBuild(this.clone);
    const sql = `DISCARD TEMP; SET ROLE NONE; REASSIGN OWNED BY ${name} TO ${owner}; DROP OWNED BY ${name}`;
    const [, result] = await this.clone.batch([{ sql: 'RESET ALL' }, { sql }]);
    if (result instanceof SqlError) throw result;
    this.end();
    await this.admin.terminate(name);
    return searchPath;
  }

  end(): void {
    clearInterval(this.sizeCheck);
    this.clone.end();
  }

  private async createDatabaseAndRole(): Promise<void> {
    const { name, template, owner } = this.spec;
    const { superuser, user } = this.admin.facts;
    // An admin who is no superuser must be a member of a role to end its sessions.
    const members = superuser ? '' : `ROLE ${pg.escapeIdentifier(user)}`;
    const creating = [
      this.admin.query(`CREATE DATABASE ${name} TEMPLATE ${template}`),
      this.withPassword((password) =>
        this.admin.query(
          `CREATE ROLE ${name} LOGIN PASSWORD '${password}' IN ROLE ${owner} ${members}; ${this.roleLimits()}`,
        ),
      ),
    ];
    // Both must have ended before a failure leads to their being dropped.
    await Promise.allSettled(creating);
    await Promise.all(creating);
    await this.admin.query(`
      REVOKE CONNECT ON DATABASE ${name} FROM PUBLIC;
      GRANT CREATE ON DATABASE ${name} TO PUBLIC;
      GRANT CONNECT ON DATABASE ${name} TO ${name}`);
  }

  /** Neon refuses a verifier, in these words. Only then is the password itself sent. */
  private withPassword(send: (password: string) => Promise<unknown>): Promise<unknown> {
    return send(this.secret.verifier).catch((error: unknown) =>
      messageOf(error).includes('plaintext passwords') ? send(this.secret.password) : Promise.reject(error),
    );
  }

  /** Only a superuser can set these, so the session can't lift them. */
  private roleLimits(): string {
    if (!this.admin.facts.superuser) return '';
    const { name } = this.spec;
    return `ALTER ROLE ${name} SET temp_file_limit = ${Math.ceil(this.maxBytes / 1024)};
      ALTER ROLE ${name} SET deadlock_timeout = ${DEADLOCK_CHECK_MS}`;
  }

  private async checkSize(): Promise<void> {
    if (this.oversized) return;
    const [row] = await this.admin.urgently<{ bytes: string }>('SELECT pg_database_size($1::name) AS bytes', [
      this.spec.name,
    ]);
    if (Number(row?.bytes) <= this.maxBytes) return;
    this.oversized = true;
    this.clone.abort(sizeLimitError(this.maxBytes));
  }
}

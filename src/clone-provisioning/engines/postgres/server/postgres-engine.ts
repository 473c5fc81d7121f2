import { DEFAULT_TIMEOUT_MS } from '../../resources/engine-limits.js';
import type { Clone, Engine, EngineOptions, Template } from '../../../engine.js';
import { shareWork } from '../../resources/share-work.js';
import { postgres } from '../dialect/postgres-dialect.js';
import { DEFAULT_SEARCH_PATH } from '../wire/session-settings.js';
import type { Admin } from './admin.js';
import { createEmptyDatabase } from './empty-template.js';
import { cloneName, ownerName } from './names.js';
import { onSignal } from '../../resources/on-signal.js';
import { openServer, type CloneServer } from './open-server.js';
import { ServerClone } from './server-clone.js';
import { sweep } from './sweep.js';
import type { TemplateFacts } from './template-label.js';
import { Templates } from './templates.js';

const CLONE_LIFE_MS = 24 * 3_600_000;
const SWEEP_EVERY_MS = 60_000;
/** Dropping waits for a checkpoint, so it runs behind the caller, but only this far behind. */
const MAX_PENDING_DROPS = 2;
const EMPTY_KEY = '\0empty';

class PostgresEngine implements Engine {
  readonly name = 'postgres';
  readonly dialect = postgres;
  readonly can = { ...postgres.can, severalSessions: true, port: true } as const;
  private readonly admin: Admin;
  private readonly owner: string;
  private readonly templates: Templates;
  private readonly building = new Map<string, Promise<unknown>>();
  /** Each database that is not dropped yet, with the work that is creating it. */
  private readonly databases = new Map<string, Promise<unknown>>();
  /** Drops that failed, as when the server was down. Each sweep tries them again. */
  private readonly undropped = new Set<string>();
  private readonly sessions = new Set<ServerClone>();
  private readonly drops = new Set<Promise<void>>();
  private readonly sweepTimer = setInterval(() => this.sweep(), SWEEP_EVERY_MS).unref();
  private readonly offSignal = onSignal(() => this.close());
  private sweeping: Promise<void> = Promise.resolve();
  private closing: Promise<void> | null = null;

  constructor(
    private readonly server: CloneServer,
    private readonly options: EngineOptions,
  ) {
    const admin = (this.admin = server.admin);
    this.owner = ownerName(admin.facts.user, options.scope ?? '');
    this.templates = new Templates(admin, this.owner);
    this.sweep();
  }

  async version(): Promise<{ label: string; major: number }> {
    return { label: `PostgreSQL ${this.admin.facts.version}`, major: this.admin.facts.major };
  }

  async findTemplate<Notes>(key: string): Promise<Template<Notes> | null> {
    const facts = await this.templates.find(key);
    return facts && { key, notes: facts.notes as Notes };
  }

  template<Notes>(
    key: string,
    parent: Template | null,
    build: (clone: Clone) => Promise<Notes>,
  ): Promise<Template<Notes>> {
    return shareWork(this.building, key, async () => {
      const found = await this.findTemplate<Notes>(key);
      if (found) return found;
      await this.withServerClone(parent, async (session, name) => {
        const notes = await build(session.clone);
        await this.templates.store(key, name, { notes, searchPath: await session.release() });
      });
      return { key, notes: (await this.factsOf(key)).notes as Notes };
    });
  }

  withClone<T>(template: Template | null, use: (clone: Clone) => Promise<T>): Promise<T> {
    return this.withServerClone(template, (session) => use(session.clone));
  }

  close(): Promise<void> {
    return (this.closing ??= this.dropAll());
  }

  private async withServerClone<T>(
    template: Template | null,
    use: (session: ServerClone, name: string) => Promise<T>,
  ): Promise<T> {
    const key = template?.key ?? EMPTY_KEY;
    const { searchPath } = await (template ? this.factsOf(key) : this.emptyTemplate());
    const name = this.newName();
    const timeoutMs = this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    const spec = { name, template: this.templates.nameOf(key), owner: this.owner, searchPath, timeoutMs };
    const session = new ServerClone(this.admin, spec);
    this.sessions.add(session);
    try {
      await this.create(name, session.create());
      return await use(session, name);
    } finally {
      session.end();
      this.sessions.delete(session);
      await this.drop(name);
    }
  }

  private async factsOf(key: string): Promise<TemplateFacts> {
    const facts = await this.templates.find(key);
    if (!facts) throw new Error('A template was dropped from the clone server while in use. Run again to rebuild it.');
    return facts;
  }

  private emptyTemplate(): Promise<TemplateFacts> {
    return shareWork(this.building, EMPTY_KEY, async () => {
      const found = await this.templates.find(EMPTY_KEY);
      if (found) return found;
      const facts = { notes: null, searchPath: DEFAULT_SEARCH_PATH };
      const name = this.newName();
      try {
        await this.create(name, createEmptyDatabase(this.admin, name, this.owner));
        await this.templates.store(EMPTY_KEY, name, facts);
        return facts;
      } finally {
        await this.drop(name);
      }
    });
  }

  private newName(): string {
    if (this.closing) throw new Error('This engine has been closed.');
    return cloneName(this.admin.engineId, Date.now() + CLONE_LIFE_MS);
  }

  private create(name: string, creating: Promise<void>): Promise<void> {
    this.databases.set(
      name,
      creating.catch(() => {}),
    );
    return creating;
  }

  private async drop(name: string): Promise<void> {
    if (this.closing) return this.closing;
    const dropping: Promise<void> = this.dropNow(name).finally(() => this.drops.delete(dropping));
    this.drops.add(dropping);
    if (this.drops.size > MAX_PENDING_DROPS) await Promise.race(this.drops);
  }

  private async dropNow(name: string): Promise<void> {
    await this.databases.get(name);
    try {
      await this.admin.dropClone(name);
      this.undropped.delete(name);
    } catch {
      this.undropped.add(name);
    }
    this.databases.delete(name);
  }

  private sweep(): void {
    this.sweeping = this.sweeping.then(async () => {
      for (const name of [...this.undropped]) await this.dropNow(name);
      await sweep(this.admin).catch(() => {});
    });
  }

  private async dropAll(): Promise<void> {
    clearInterval(this.sweepTimer);
    for (const session of this.sessions) session.end();
    await Promise.all([...this.drops, this.sweeping]);
    const left = this.server.isThrowaway ? [] : [...this.databases.keys(), ...this.undropped];
    await Promise.all(left.map((name) => this.dropNow(name)));
    await this.server.close();
    this.offSignal();
  }
}

export async function openPostgres(options: EngineOptions): Promise<Engine> {
  return new PostgresEngine(await openServer(options), options);
}

import { createRequire } from 'node:module';
import type { Engine, EngineOptions, Template } from '../../engine.js';
import { DEFAULT_TIMEOUT_MS } from '../resources/engine-limits.js';
import { RequestProcess } from '../resources/request-process.js';
import { TemplateFiles } from '../resources/template-files.js';
import { asSqlError, SqliteClone, type SqliteProcess } from './sqlite-clone.js';
import { sqlite } from './sqlite-dialect.js';

const { version: DRIVER_VERSION } = createRequire(import.meta.url)('@sqlite.org/sqlite-wasm/package.json') as {
  version: string;
};

/** SQLite's own WebAssembly build. One child process holds every clone, since starting one costs more than a review. */
class SqliteEngine implements Engine {
  readonly name = 'sqlite';
  readonly dialect = sqlite;
  readonly can = sqlite.can;
  private readonly templates: TemplateFiles;
  private process: SqliteProcess | null = null;
  private isClosed = false;

  constructor(private readonly options: EngineOptions) {
    this.templates = new TemplateFiles('sqlite', DRIVER_VERSION, options.scope);
    // It boots while the caller is still reading files.
    this.liveProcess();
  }

  async version(): Promise<{ label: string; major: number }> {
    return { label: `SQLite ${DRIVER_VERSION.split('-')[0]}`, major: parseInt(DRIVER_VERSION) };
  }

  findTemplate<Notes>(key: string): Promise<Template<Notes> | null> {
    return this.templates.find(key);
  }

  template<Notes>(
    key: string,
    parent: Template | null,
    build: (clone: SqliteClone) => Promise<Notes>,
  ): Promise<Template<Notes>> {
    return this.templates.foundOrMade(key, () =>
      this.withClone(parent, async (clone) => {
        const notes = await build(clone);
        await clone.batch([{ sql: 'ROLLBACK' }]);
        return this.templates.store(key, { notes }, (path) => clone.save(path));
      }),
    );
  }

  async withClone<T>(template: Template | null, use: (clone: SqliteClone) => Promise<T>): Promise<T> {
    const { image = null } = template ? await this.templates.open(template) : {};
    const clone = new SqliteClone(image, this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS, () => this.liveProcess());
    try {
      return await use(clone);
    } finally {
      await clone.drop();
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.process?.kill();
    this.templates.close();
  }

  private liveProcess(): SqliteProcess {
    if (this.isClosed) throw new Error('This engine has been closed.');
    if (!this.process?.isAlive)
      this.process = new RequestProcess(sqlite.label, new URL('./sqlite-child.js', import.meta.url), asSqlError);
    return this.process;
  }
}

export async function openSqlite(options: EngineOptions = {}): Promise<Engine> {
  return new SqliteEngine(options);
}

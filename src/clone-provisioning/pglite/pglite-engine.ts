import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { startChild } from '../child-process.js';
import { DiskCache } from '../disk-cache.js';
import { DEFAULT_TIMEOUT_MS } from '../engine-limits.js';
import type { Clone, Engine, EngineOptions, Template } from '../engine.js';
import { CREATE_EXTENSION_FUNCTION } from '../extensions.js';
import { shareWork } from '../share-work.js';
import type { Connection } from '../wire/connection.js';
import { DEFAULT_SEARCH_PATH, finishBuild } from '../wire/session-settings.js';
import { WireClone } from '../wire/wire-clone.js';
import { readLabel } from './image.js';
import { LAZY_COMPILATION, PgliteProcess } from './pglite-process.js';

/** Raise it when images that are already stored would no longer do. */
const IMAGE_FORMAT = 1;
const MAX_IDLE_PROCESSES = 3;

/** An image holds only what differs from the empty database, so it goes with that very one. */
interface BaseLabel {
  id: string;
  version: string;
}

interface TemplateLabel {
  searchPath: string;
  notes: unknown;
}

function packageVersion(name: string): string {
  const manifest = join(dirname(createRequire(import.meta.url).resolve(name)), '../package.json');
  return (JSON.parse(readFileSync(manifest, 'utf8')) as { version: string }).version;
}

class PgliteEngine implements Engine {
  readonly name = 'pglite';
  readonly dialect = 'postgres';
  private readonly cache = new DiskCache('pglite');
  private readonly baseKey = JSON.stringify([
    IMAGE_FORMAT,
    ['@electric-sql/pglite', '@electric-sql/pglite-pgvector'].map(packageVersion),
    CREATE_EXTENSION_FUNCTION,
  ]);
  private base: BaseLabel | null = null;
  private readonly building = new Map<string, Promise<unknown>>();
  private readonly idle: PgliteProcess[] = [];
  private readonly busy = new Set<PgliteProcess>();
  private closed = false;

  constructor(private readonly options: EngineOptions) {
    // It boots while the caller is still reading files.
    this.giveBack(new PgliteProcess());
  }

  async version(): Promise<{ label: string; major: number }> {
    const { version } = await this.emptyDatabase();
    return { label: `PostgreSQL ${version} (PGlite)`, major: parseInt(version) };
  }

  async findTemplate<Notes>(key: string): Promise<Template<Notes> | null> {
    const label = await this.labelOf(key);
    return label && { key, notes: label.notes as Notes };
  }

  template<Notes>(
    key: string,
    parent: Template | null,
    build: (clone: Clone) => Promise<Notes>,
  ): Promise<Template<Notes>> {
    return shareWork(this.building, key, async () => {
      const found = await this.findTemplate<Notes>(key);
      if (found) return found;
      return this.withProcess(parent, async (clone, current) => {
        const notes = await build(clone);
        const label: TemplateLabel = { notes, searchPath: await finishBuild(clone) };
        await this.cache.store(await this.cacheKey(key), (image) =>
          current().control({ action: 'save', image, label }),
        );
        return { key, notes: (JSON.parse(JSON.stringify(label)) as TemplateLabel).notes as Notes };
      });
    });
  }

  withClone<T>(template: Template | null, use: (clone: Clone) => Promise<T>): Promise<T> {
    return this.withProcess(template, (clone) => use(clone));
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.idle.splice(0), ...this.busy].map((process) => process.kill()));
    this.cache.close();
  }

  private async withProcess<T>(
    template: Template | null,
    use: (clone: Clone, current: () => PgliteProcess) => Promise<T>,
  ): Promise<T> {
    let process: PgliteProcess | undefined;
    const current = (): PgliteProcess => (process ??= this.take());
    const connect = async (): Promise<Connection> => {
      await this.load(current(), template);
      return current().connection;
    };
    const kill = async (reason: unknown): Promise<unknown> => {
      const dead = current();
      process = undefined;
      this.busy.delete(dead);
      return (await dead.kill()) ?? reason;
    };
    const clone = new WireClone({ connect, kill }, this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    try {
      await clone.open();
      return await use(clone, current);
    } finally {
      const reusable = clone.detach();
      if (process && !reusable) await process.kill();
      if (process) this.giveBack(process);
    }
  }

  private async load(process: PgliteProcess, template: Template | null): Promise<void> {
    await this.emptyDatabase();
    const label = template && (await this.labelOf(template.key));
    if (template && !label)
      throw new Error('A template was deleted from the cache while in use. Run again to rebuild it.');
    await process.control({
      action: 'load',
      base: this.cache.pathOf(this.baseKey),
      image: template && this.cache.pathOf(await this.cacheKey(template.key)),
      searchPath: label?.searchPath ?? DEFAULT_SEARCH_PATH,
    });
  }

  private take(): PgliteProcess {
    if (this.closed) throw new Error('This engine has been closed.');
    let process = this.idle.pop();
    while (process?.connection.closed) process = this.idle.pop();
    process ??= new PgliteProcess();
    process.setIdle(false);
    this.busy.add(process);
    return process;
  }

  private giveBack(process: PgliteProcess): void {
    this.busy.delete(process);
    if (this.closed || process.connection.closed || this.idle.length >= MAX_IDLE_PROCESSES) return void process.kill();
    process.setIdle(true);
    this.idle.push(process);
  }

  private async cacheKey(key: string): Promise<string> {
    return JSON.stringify([(await this.emptyDatabase()).id, this.options.scope ?? '', key]);
  }

  private async labelOf(key: string): Promise<TemplateLabel | null> {
    const cacheKey = await this.cacheKey(key);
    return this.cache.touch(cacheKey) ? readLabel(this.cache.pathOf(cacheKey)) : null;
  }

  private emptyDatabase(): Promise<BaseLabel> {
    return shareWork(this.building, this.baseKey, async () => {
      if (this.cache.touch(this.baseKey) && this.base) return this.base;
      const read = (): BaseLabel | null => (this.base = readLabel(this.cache.pathOf(this.baseKey)));
      if (!read()) await this.cache.store(this.baseKey, runInitdb);
      return read() as BaseLabel;
    });
  }
}

async function runInitdb(path: string): Promise<void> {
  const child = startChild(new URL('./initdb-child.js', import.meta.url), {
    args: [path],
    nodeFlags: LAZY_COMPILATION,
  });
  const { limit, stderr } = await child.ended;
  if (child.process.exitCode !== 0) throw new Error(`PGlite could not create a database: ${limit?.message ?? stderr}`);
}

export async function openPglite(options: EngineOptions): Promise<Engine> {
  return new PgliteEngine(options);
}

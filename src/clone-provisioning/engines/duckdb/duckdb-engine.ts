import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { copyFile, readFile, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { DiskCache } from '../resources/disk-cache.js';
import { DEFAULT_TIMEOUT_MS, MEGABYTE } from '../resources/engine-limits.js';
import type { Engine, EngineOptions, Template } from '../../engine.js';
import { shareWork } from '../resources/share-work.js';
import { DuckClone } from './duck-clone.js';
import { duckdb } from './duckdb-dialect.js';
import { DuckProcess } from './duckdb-process.js';

/** Raise it when templates that are already stored would no longer do. */
const TEMPLATE_FORMAT = 1;
const MAX_IDLE_PROCESSES = 2;
/** DuckDB checks each block itself as it reads, so a large file is not hashed whole. */
const HASHED_BYTES = 16 * MEGABYTE;
const { version: DRIVER_VERSION } = createRequire(import.meta.url)('@duckdb/node-api/package.json') as {
  version: string;
};

/** Stored beside a template's database file. */
interface Label {
  searchPath: string;
  notes: unknown;
  digest: string;
}

async function digestOf(path: string): Promise<string> {
  const hash = createHash('sha1');
  for await (const chunk of createReadStream(path, { end: HASHED_BYTES })) hash.update(chunk);
  return hash.digest('hex');
}

export class DuckEngine implements Engine {
  readonly name = 'duckdb';
  readonly dialect = duckdb;
  readonly can = duckdb.can;
  private readonly cache = new DiskCache('duckdb');
  private readonly building = new Map<string, Promise<unknown>>();
  private readonly processes = new Set<DuckProcess>();
  private readonly idle: DuckProcess[] = [];
  private isClosed = false;

  constructor(private readonly options: EngineOptions) {
    // It boots while the caller is still reading files.
    this.idle.push(this.takeProcess());
  }

  async version(): Promise<{ label: string; major: number }> {
    return { label: `DuckDB ${DRIVER_VERSION.split('-')[0]}`, major: parseInt(DRIVER_VERSION) };
  }

  async findTemplate<Notes>(key: string): Promise<Template<Notes> | null> {
    const label = await this.readLabel(key);
    const image = label && this.imageKey(key, label);
    const isWhole = image && this.cache.touch(image) && (await digestOf(this.cache.pathOf(image))) === label.digest;
    return isWhole ? { key, notes: label.notes as Notes } : null;
  }

  template<Notes>(
    key: string,
    parent: Template | null,
    build: (clone: DuckClone) => Promise<Notes>,
  ): Promise<Template<Notes>> {
    return shareWork(this.building, key, async () => {
      const found = await this.findTemplate<Notes>(key);
      if (found) return found;
      return this.withClone(parent, async (clone) => {
        const notes = await build(clone);
        await clone.batch([{ sql: 'ROLLBACK' }]);
        const searchPath = (await clone.query("SELECT current_setting('search_path')")).rows[0]?.[0] ?? '';
        await clone.close();
        const label: Label = { searchPath, notes, digest: await digestOf(clone.database) };
        const text = JSON.stringify(label);
        await this.cache.store(this.imageKey(key, label), (path) => copyFile(clone.database, path));
        await this.cache.store(this.labelKey(key), (path) => writeFile(path, text));
        return { key, notes: (JSON.parse(text) as Label).notes as Notes };
      });
    });
  }

  async withClone<T>(template: Template | null, use: (clone: DuckClone) => Promise<T>): Promise<T> {
    const label = template && (await this.readLabel(template.key));
    if (template && !label)
      throw new Error('A template was deleted from the cache while in use. Run again to rebuild it.');
    const clone = new DuckClone({
      image: template && label && this.cache.pathOf(this.imageKey(template.key, label)),
      searchPath: label?.searchPath ?? '',
      timeoutMs: this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
      takeProcess: () => this.takeProcess(),
    });
    try {
      return await use(clone);
    } finally {
      await clone.drop();
      if (clone.process && this.idle.length < MAX_IDLE_PROCESSES) this.idle.push(clone.process);
      else await clone.process?.kill();
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.all([...this.processes].map((process) => process.kill()));
    this.cache.close();
  }

  private takeProcess(): DuckProcess {
    if (this.isClosed) throw new Error('This engine has been closed.');
    for (const process of this.processes) if (!process.isAlive) this.processes.delete(process);
    let process = this.idle.pop();
    while (process && !process.isAlive) process = this.idle.pop();
    this.processes.add((process ??= new DuckProcess()));
    return process;
  }

  private labelKey(key: string): string {
    return JSON.stringify([TEMPLATE_FORMAT, DRIVER_VERSION, this.options.scope ?? '', key]);
  }

  /** With the digest in it, two processes that build at once never pair one's label with the other's file. */
  private imageKey(key: string, { digest }: Label): string {
    return this.labelKey(key) + digest;
  }

  private async readLabel(key: string): Promise<Label | null> {
    try {
      this.cache.touch(this.labelKey(key));
      return JSON.parse(await readFile(this.cache.pathOf(this.labelKey(key)), 'utf8')) as Label;
    } catch {
      return null;
    }
  }
}

export async function openDuckDb(options: EngineOptions = {}): Promise<DuckEngine> {
  return new DuckEngine(options);
}

import { LRUCache } from 'lru-cache';
import type { Cell } from '../../../schemas/rows.js';
import type { Catalog } from '../../../sql/catalog.js';
import { decodeRow } from '../../../sql/copy-text.js';
import { TokenList } from '../../../sql/dialects/sqlite/token-list.js';
import { inSyntax } from '../../../sql/syntax.js';
import { SqlError, type Clone, type Limits, type Result, type Step } from '../../engine.js';
import { maxCloneBytes, timeLimitError } from '../resources/engine-limits.js';
import type { RequestProcess } from '../resources/request-process.js';
import type { Failure, Replies, Request, TypedStep } from './messages.js';
import { inferParamTypes } from './param-types.js';
import { sqlite } from './sqlite-dialect.js';

export type SqliteProcess = RequestProcess<Request, Replies, Failure>;
type Asked = Request extends infer One ? (One extends Request ? Omit<One, 'database'> : never) : never;

const SCHEMA_TEXT = 'SELECT group_concat(sql) FROM sqlite_schema';
let opened = 0;

export const asSqlError = ({ message, kind, fields }: Failure): SqlError => new SqlError(message, kind, fields);

/** A private database in the memory of the engine's process. */
export class SqliteClone implements Clone {
  readonly dialect = sqlite;
  private readonly database = opened++;
  /** The process that has it, and whether it has opened it yet. */
  private home: { process: SqliteProcess; isOpen: Promise<unknown> } | null = null;
  private lost = 0;
  private schema: { text: Cell | undefined; catalog: Catalog } | null = null;
  private readonly paramTypes = new LRUCache<string, (string | undefined)[]>({ max: 200 });

  constructor(
    private readonly image: string | null,
    readonly timeoutMs: number,
    private readonly liveProcess: () => SqliteProcess,
  ) {}

  /** A process that is killed takes all its databases with it. */
  get generation(): number {
    return this.lost + Number(this.home?.process.isAlive === false);
  }

  async query(sql: string, params: Cell[] = [], limits?: Limits): Promise<Result> {
    const [outcome] = await this.batch([{ sql, params }], limits);
    if (!outcome || outcome instanceof SqlError) throw outcome;
    return outcome;
  }

  async batch(steps: Step[], limits?: Limits): Promise<(Result | SqlError)[]> {
    if (!this.schema && steps.some(({ params }) => params?.length)) await this.readSchema();
    return this.run(
      steps.map((step) =>
        step.params?.length ? { ...step, types: this.typesOf(step.sql, step.params.length) } : step,
      ),
      limits,
    );
  }

  async describe(sql: string): ReturnType<Clone['describe']> {
    const { paramCount, ...described } = await this.ask({ action: 'describe', sql }, this.timeoutMs);
    if (paramCount > 0) await this.readSchema();
    return { ...described, params: this.typesOf(sql, paramCount) };
  }

  /** SQLite has no COPY, so its rows become INSERTs. */
  async copyIn(sql: string, data: Parameters<Clone['copyIn']>[1], limits?: Limits): Promise<number> {
    const list = new TokenList(sql);
    const chunks: Uint8Array[] = [];
    for await (const chunk of data) chunks.push(Buffer.from(chunk));
    const rows = Buffer.concat(chunks).toString().split('\n').slice(0, -1).map(decodeRow);
    const insert = `INSERT INTO ${list.text([1, list.find('from')])} VALUES (${rows[0]?.map((_, i) => `$${i + 1}`).join()})`;
    await this.readSchema();
    const types = this.typesOf(insert, rows[0]?.length ?? 0);
    const inserts = rows.map((params) => ({ sql: insert, params, types }));
    const failure = (await this.run([{ sql: 'SAVEPOINT copy' }, ...inserts], limits)).find(
      (one) => one instanceof SqlError,
    );
    await this.run([{ sql: `${failure ? 'ROLLBACK TO copy;' : ''} RELEASE copy` }], limits);
    if (failure) throw failure;
    return rows.length;
  }

  async createExtension(): Promise<boolean> {
    return false;
  }

  /** Lets SQL read a copy of a database file, and of its write-ahead log, as `schema`. */
  async attach(schema: string, bytes: Uint8Array, log: Uint8Array | null): Promise<void> {
    await this.ask({ action: 'attach', schema, bytes, log });
  }

  async save(path: string): Promise<void> {
    await this.ask({ action: 'save', path });
  }

  async drop(): Promise<void> {
    if (this.home?.process.isAlive) await this.ask({ action: 'close' }).catch(() => {});
  }

  private async readSchema(): Promise<void> {
    const text = (await this.query(SCHEMA_TEXT)).rows[0]?.[0];
    if (this.schema && this.schema.text === text) return;
    this.schema = { text, catalog: await sqlite.readCatalog(this) };
    this.paramTypes.clear();
  }

  private typesOf(sql: string, count: number): string[] {
    const { catalog } = this.schema ?? {};
    const known =
      this.paramTypes.get(sql) ?? (catalog ? inSyntax(sqlite.syntax, () => inferParamTypes(sql, catalog)) : []);
    if (catalog) this.paramTypes.set(sql, known);
    return Array.from({ length: count }, (_, i) => known[i] ?? 'unknown');
  }

  private async run(
    steps: TypedStep[],
    { timeoutMs = this.timeoutMs, maxRows, signal }: Limits = {},
  ): Promise<(Result | SqlError)[]> {
    const outcomes = await this.ask({ action: 'run', steps, timeoutMs, maxRows }, timeoutMs, signal).catch(
      (error: unknown) => {
        throw error instanceof SqlError && error.is('timeout') ? timeLimitError(timeoutMs) : error;
      },
    );
    return outcomes.map((outcome) => ('kind' in outcome ? asSqlError(outcome) : outcome));
  }

  private async ask<One extends Asked>(
    request: One,
    timeoutMs?: number,
    signal?: AbortSignal,
  ): Promise<Replies[One['action']]> {
    const { database, image } = this;
    if (!this.home?.process.isAlive) {
      const process = this.liveProcess();
      this.lost = this.generation;
      this.home = { process, isOpen: process.ask({ action: 'open', database, image, maxBytes: maxCloneBytes() }) };
    }
    const { process, isOpen } = this.home;
    await isOpen;
    return process.ask({ ...request, database } as Request, timeoutMs, signal) as Promise<Replies[One['action']]>;
  }
}

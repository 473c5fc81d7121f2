import type { Cell } from '../../../../schemas/rows.js';
import { LONGEST_TIMER_MS, timeLimitError } from '../../resources/engine-limits.js';
import { SqlError, type Clone, type Limits, type Result, type ResultColumn, type Step } from '../../../engine.js';
import { postgres } from '../dialect/postgres-dialect.js';
import { ConnectionLost, type Connection } from './connection.js';
import { createExtension } from './create-extension.js';
import type { Reply } from './replies.js';
import { copyData, copyEnd, copyStart, describeRequest, stepRequest, unsendable } from './requests.js';
import { TypeNames } from './type-names.js';

/** How long a statement has to obey a cancel before its session is killed. */
const CANCEL_GRACE_MS = 400;

/** What differs between a server and PGlite. */
export interface Backend {
  /** Opens a new session. */
  connect(): Promise<Connection>;
  /** Asks the running statement to stop and keeps the session. Without this, a time limit kills at once. */
  cancel?(): Promise<void>;
  /** Ends whatever the session is doing, and gives the error to report in place of `reason`. */
  kill(reason: unknown): Promise<unknown>;
  /** Why this SQL may not be sent, if it may not. */
  refuse?(sql: string): SqlError | null;
}

type CopySource = Parameters<Clone['copyIn']>[1];

/** A clone that speaks PostgreSQL's protocol. Its time limit is kept here, where SQL can't reset it. */
export class WireClone implements Clone {
  readonly dialect = postgres;
  generation = 0;
  private connection: Connection | null = null;
  private types = new TypeNames();
  private queue: Promise<unknown> = Promise.resolve();
  private calls = 0;
  private ended = false;
  private readonly others: WireClone[] = [];

  constructor(
    private readonly backend: Backend,
    readonly timeoutMs: number,
  ) {}

  async query(sql: string, params: Cell[] = [], limits?: Limits): Promise<Result> {
    const [result] = await this.batch([{ sql, params }], limits);
    if (!result || result instanceof SqlError) throw result;
    return result;
  }

  async batch(steps: Step[], limits: Limits = {}): Promise<(Result | SqlError)[]> {
    const refusals = steps.map((step) => this.refusalOf(step));
    const sendable = steps.filter((_, index) => !refusals[index]);
    const replies = sendable.length
      ? await this.run(sendable.length, limits, (to) => to.send(sendable.flatMap(stepRequest)))
      : [];
    let next = 0;
    return refusals.map((refusal) => refusal ?? this.resultOf(replies[next++] as Reply));
  }

  async describe(sql: string): Promise<{ params: string[]; columns: ResultColumn[] }> {
    const reply = await this.runOne(sql, {}, (to) => to.send(describeRequest(sql)));
    return { params: reply.paramTypeIds.map((id) => this.types.nameOf(id)), columns: this.columnsOf(reply) };
  }

  async copyIn(sql: string, data: CopySource, limits: Limits = {}): Promise<number> {
    const sourceErrors: unknown[] = [];
    const copying = this.runOne(sql, limits, async (to) => {
      await to.send(copyStart(sql));
      try {
        for await (const chunk of data) {
          if (to.failing) break;
          await to.send(copyData(chunk));
        }
      } catch (error) {
        sourceErrors.push(error);
      }
      await to.send(copyEnd(sourceErrors.length === 0));
    });
    const reply = await copying.finally(() => (sourceErrors.length ? Promise.reject(sourceErrors[0]) : null));
    return reply.count ?? 0;
  }

  createExtension(name: string, schema?: string): Promise<boolean> {
    return createExtension(this, name, schema);
  }

  openSession(): Clone {
    const other = new WireClone(this.backend, this.timeoutMs);
    this.others.push(other);
    return other;
  }

  get inTransaction(): boolean {
    return this.connection !== null && this.connection.transaction !== 'I';
  }

  /** Connects now, which otherwise waits for the first statement. */
  async open(): Promise<Connection> {
    if (this.ended) throw new Error('This clone has been dropped.');
    if (this.connection) return this.connection;
    const connection = await this.backend.connect();
    if (this.ended) connection.close();
    return (this.connection = connection);
  }

  /** Stops the session from outside. The call in progress, or else the next one, fails with `reason`. */
  abort(reason: SqlError): void {
    this.connection?.close(reason);
  }

  /** Ends the clone but not its connection. False when a call is in progress, so that it can't be used again. */
  detach(): boolean {
    this.ended = true;
    return this.calls === 0;
  }

  end(): void {
    this.ended = true;
    this.connection?.close(new Error('This clone has been dropped.'));
    for (const other of this.others) other.end();
  }

  private refusalOf(step: Step): SqlError | null {
    return unsendable(step) ?? this.backend.refuse?.(step.sql) ?? null;
  }

  private async runOne(sql: string, limits: Limits, send: (to: Connection) => Promise<void>): Promise<Reply> {
    const refusal = this.refusalOf({ sql });
    if (refusal) throw refusal;
    const [reply] = await this.run(1, limits, send);
    if (!reply || reply.error) throw reply?.error;
    return reply;
  }

  /** Calls take turns, since a session does one thing at a time. */
  private run(requests: number, limits: Limits, send: (to: Connection) => Promise<void>): Promise<Reply[]> {
    this.calls++;
    const turn = this.queue.then(async () => {
      const connection = await this.open();
      let replies: Reply[];
      try {
        replies = await this.exchange(connection, requests, limits, send);
        await this.tidy(connection, replies);
      } catch (error) {
        throw await this.discard(connection, error);
      }
      const limit = replies.find(hitLimit);
      if (limit) throw limit.error;
      return replies;
    });
    this.queue = turn.catch(() => {});
    return turn.finally(() => this.calls--);
  }

  private async exchange(
    connection: Connection,
    requests: number,
    { timeoutMs = this.timeoutMs, maxRows, signal }: Limits,
    send: (to: Connection) => Promise<void>,
  ): Promise<Reply[]> {
    const kill = (): void => connection.close(timeLimitError(timeoutMs));
    let cancelled: Promise<void> | undefined;
    const stop = (): void => {
      clearTimeout(timer);
      // A cancel would stop only one step of a batch.
      if (requests > 1 || !this.backend.cancel) return kill();
      cancelled ??= this.backend.cancel().catch(kill);
      timer = setTimeout(kill, CANCEL_GRACE_MS);
    };
    let timer = setTimeout(stop, Math.min(Math.max(timeoutMs, 1), LONGEST_TIMER_MS));
    signal?.addEventListener('abort', stop);
    try {
      const answered = connection.expect(requests, maxRows);
      send(connection).catch((error: unknown) => connection.close(error));
      const replies = await answered;
      if (!cancelled) return replies;
      await cancelled;
      return replies.map((reply) => ({ ...reply, error: timeLimitError(timeoutMs) }));
    } finally {
      signal?.removeEventListener('abort', stop);
      clearTimeout(timer);
    }
  }

  /** Leaves the session as the contract promises, and learns the names of the types in `replies`. */
  private async tidy(connection: Connection, replies: Reply[]): Promise<void> {
    const ask = (sql: string): Promise<Reply[]> =>
      this.exchange(connection, 1, {}, (to) => to.send(stepRequest({ sql })));
    if (replies.some(hitLimit)) await ask('ROLLBACK');
    if (connection.transaction === 'E') return;
    // Scripts set the encoding that they were saved in, but we always send UTF-8.
    if (connection.encoding !== 'UTF8') await ask(`SET client_encoding = 'UTF8'`);
    const lookUp = this.types.lookUp(
      replies.flatMap((reply) => [...reply.paramTypeIds, ...reply.fields.map((field) => field.typeId)]),
    );
    if (lookUp) this.types.learn((await ask(lookUp))[0]?.rows ?? []);
  }

  /** Gives up on a session. The next call opens a new one. */
  private async discard(connection: Connection, error: unknown): Promise<unknown> {
    connection.close(error);
    if (this.ended) return error;
    this.connection = null;
    this.types = new TypeNames();
    this.generation++;
    const reported = await this.backend.kill(error);
    if (!(reported instanceof ConnectionLost)) return reported;
    return reported.cause instanceof SqlError
      ? reported.cause
      : new SqlError('the statement ended its session', 'other', {}, '08006');
  }

  private columnsOf(reply: Reply): ResultColumn[] {
    return reply.fields.map(({ name, typeId }) => ({ name, type: this.types.nameOf(typeId) }));
  }

  private resultOf(reply: Reply): Result | SqlError {
    return reply.error ?? { columns: this.columnsOf(reply), rows: reply.rows, count: reply.count, ms: reply.ms };
  }
}

function hitLimit(reply: Reply): boolean {
  return reply.error?.hitLimit === true;
}

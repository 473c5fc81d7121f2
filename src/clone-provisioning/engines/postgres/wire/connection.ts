import type { Duplex } from 'node:stream';
import { MEGABYTE, memoryLimitError } from '../../resources/engine-limits.js';
import { ENGINE_TIME, FrameReader } from './frames.js';
import { emptyReply, readCount, readError, readFields, readParamTypeIds, readRow, type Reply } from './replies.js';

/** What one call may bring into this process, so that a query can't exhaust our own memory. */
const MAX_KEPT_BYTES = 512 * MEGABYTE;
const MAX_MESSAGE_BYTES = 128 * MEGABYTE;
const BYTES_PER_VALUE = 32;

/** The other side went away. `cause` is the last error that it sent. */
export class ConnectionLost extends Error {
  override readonly name = 'ConnectionLost';
}

interface Exchange {
  expected: number;
  maxRows: number;
  replies: Reply[];
  keptBytes: number;
  since: number;
  resolve(replies: Reply[]): void;
  reject(error: unknown): void;
}

/**
 * PostgreSQL's protocol on a stream that has already logged in. `pg` can't do this job: it waits for each answer
 * before the next request, decodes every row, and can't talk to PGlite.
 */
export class Connection {
  /** `I` outside a transaction, `T` inside one and `E` inside a failed one. */
  transaction = 'I';
  encoding = 'UTF8';
  private closedBy: unknown = null;
  private exchange: Exchange | null = null;
  private reply = emptyReply();
  /** Whether the rows in `reply` belong to the statement now running, and not to an earlier one of its step. */
  private rowsOpen = false;

  constructor(private readonly stream: Duplex) {
    const reader = new FrameReader((type, data, start, end) => this.receive(type, data, start, end));
    stream.on('data', (chunk: Buffer) => {
      reader.push(chunk);
      if (reader.awaitedBytes > MAX_MESSAGE_BYTES) this.close(memoryLimitError(MAX_MESSAGE_BYTES));
    });
    stream.on('error', () => this.close());
    stream.on('close', () => this.close());
  }

  get closed(): boolean {
    return this.closedBy !== null;
  }

  /** Waits for the answers to the next `expected` requests. */
  expect(expected: number, maxRows = Infinity): Promise<Reply[]> {
    return new Promise((resolve, reject) => {
      if (this.closed) return reject(this.closedBy);
      this.exchange = { expected, maxRows, replies: [], keptBytes: 0, since: performance.now(), resolve, reject };
    });
  }

  /** Resolves once the bytes have left, which paces a long COPY. */
  send(messages: Buffer[]): Promise<void> {
    return new Promise((resolve) => this.stream.write(Buffer.concat(messages), () => resolve()));
  }

  /** Whether the request being answered has already failed. */
  get failing(): boolean {
    return this.closed || this.reply.error !== null;
  }

  /** Ends the connection, and fails a call in progress with `reason`. */
  close(reason?: unknown): void {
    if (this.closed) return;
    const last = this.reply.error;
    this.closedBy = reason ?? new ConnectionLost(last?.message ?? 'the connection ended', { cause: last });
    this.exchange?.reject(this.closedBy);
    this.exchange = null;
    this.stream.destroy();
  }

  private receive(type: string, data: Buffer, start: number, end: number): void {
    const { reply, exchange } = this;
    if (type === 'E') reply.error = readError(data.toString('utf8', start, end));
    if (!exchange) return;
    switch (type) {
      case 'D':
        if (reply.rows.length >= exchange.maxRows) return;
        reply.rows.push(readRow(data, start));
        exchange.keptBytes += end - start + BYTES_PER_VALUE * (reply.fields.length + 2);
        if (exchange.keptBytes > MAX_KEPT_BYTES) this.close(memoryLimitError(MAX_KEPT_BYTES));
        return;
      case 'T':
        reply.fields = readFields(data, start);
        reply.rows = [];
        this.rowsOpen = true;
        return;
      case 't':
        reply.paramTypeIds = readParamTypeIds(data, start);
        return;
      case 'C':
        return this.completeStatement(data.toString('latin1', start, end - 1));
      case 'S': {
        const [name, value = ''] = data.toString('utf8', start, end).split('\0');
        if (name === 'client_encoding') this.encoding = value;
        return;
      }
      case ENGINE_TIME:
        reply.ms = data.readDoubleBE(start);
        return;
      case 'Z':
        this.transaction = data.toString('latin1', start, end);
        return this.completeRequest(exchange);
    }
  }

  private completeStatement(tag: string): void {
    const { reply } = this;
    if (!this.rowsOpen) Object.assign(reply, { fields: [], rows: [] });
    reply.count = readCount(tag) ?? (this.rowsOpen ? reply.rows.length : null);
    this.rowsOpen = false;
  }

  private completeRequest(exchange: Exchange): void {
    const now = performance.now();
    this.reply.ms ||= now - exchange.since;
    exchange.since = now;
    exchange.replies.push(this.reply);
    this.reply = emptyReply();
    this.rowsOpen = false;
    if (exchange.replies.length < exchange.expected) return;
    this.exchange = null;
    exchange.resolve(exchange.replies);
  }
}

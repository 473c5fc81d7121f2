import { FrameReader } from '../../clone-provisioning/engines/postgres/wire/frames.js';
import { textOfValue } from './binary-values.js';
import type { Call, SessionListener } from './call.js';
import { MessageReader } from './message-reader.js';

const KEPT_ROWS = 100;
const KEPT_ROW_BYTES = 256 * 1024;
const KEPT_COPY_BYTES = 8 * 1024 * 1024;

interface Prepared {
  text: string;
  declaredTypes: number[];
  /** As the server inferred them, when the client asked. */
  types?: number[];
  columnTypes?: number[];
}

interface Portal {
  statement: Prepared;
  values: (Buffer | null)[];
  formats: number[];
  resultFormats: number[];
  /** A client that fetches in pages executes one portal many times. */
  isReported?: boolean;
}

/** What the client has sent and the server has yet to answer. `type` is the message's. */
interface Request {
  type: string;
  portal?: Portal;
  /** Of a simple query: how many of its statements have ended. */
  done: number;
}

const ANSWERED = 'QPBDECSF';
/** What ends with ReadyForQuery: a simple query, a Sync and a function call. */
const ENDS_ROUND = 'QSF';

const isBinary = (formats: number[], at: number): boolean => (formats.length === 1 ? formats[0] : formats[at]) === 1;
const unbound = (statement: Prepared): Portal => ({ statement, values: [], formats: [], resultFormats: [] });

/** Reads both directions of a session that has logged in, and tells the listener of each statement as it ends. */
export class Conversation {
  readonly client = new FrameReader((type, data, start, end) => this.asked(type, new MessageReader(data, start, end)));
  readonly server = new FrameReader((type, data, start, end) =>
    this.answered(type, new MessageReader(data, start, end)),
  );
  private readonly statements = new Map<string, Prepared>();
  private readonly portals = new Map<string, Portal>();
  private requests: Request[] = [];
  /** A pipeline may be long, so answered requests are passed over and dropped together. */
  private next = 0;
  /** After an error the server ignores all up to the next Sync. */
  private isSkipping = false;
  private result = { rows: [] as Buffer[], count: 0, bytes: 0 };
  private copy: { chunks: Buffer[]; bytes: number } | null = null;

  constructor(private readonly listener: SessionListener) {}

  private asked(type: string, message: MessageReader): void {
    if (type === 'd' && this.copy) {
      const chunk = message.rest();
      if ((this.copy.bytes += chunk.length) <= KEPT_COPY_BYTES) this.copy.chunks.push(chunk);
    }
    if (ANSWERED.includes(type)) this.requests.push({ type, portal: this.subjectOf(type, message), done: 0 });
  }

  private subjectOf(type: string, message: MessageReader): Portal | undefined {
    if (type === 'Q') return unbound({ text: message.text(), declaredTypes: [] });
    if (type === 'E') return this.portals.get(message.text());
    if (type === 'P') {
      const name = message.text();
      const statement = { text: message.text(), declaredTypes: message.list(() => message.int32()) };
      this.statements.set(name, statement);
      return unbound(statement);
    }
    if (type === 'B') return this.bind(message);
    if (type !== 'D' && type !== 'C') return undefined;
    const [isPortal, name] = [message.char() === 'P', message.text()];
    if (type === 'C') return void (isPortal ? this.portals : this.statements).delete(name);
    const statement = this.statements.get(name);
    return isPortal ? this.portals.get(name) : statement && unbound(statement);
  }

  private bind(message: MessageReader): Portal | undefined {
    const [name, statement] = [message.text(), this.statements.get(message.text())];
    if (!statement) return void this.portals.delete(name);
    const formats = (): number[] => message.list(() => message.int16());
    const portal = {
      statement,
      formats: formats(),
      values: message.list(() => message.value()),
      resultFormats: formats(),
    };
    this.portals.set(name, portal);
    return portal;
  }

  private answered(type: string, message: MessageReader): void {
    const request = this.requests[this.next];
    if (type === 'D') return this.keepRow(message.rest());
    if (type === 'Z') return this.ready(message.char());
    if (!request || this.isSkipping) return;
    const statement = request.portal?.statement;
    if (type === 't' && statement) statement.types = message.list(() => message.int32());
    if (type === 'T' && statement) statement.columnTypes = message.list(() => columnType(message));
    if (type === 'G') this.startCopy();
    if (type === 'C' || type === 's' || type === 'E') this.report(request, type === 'E' ? errorOf(message) : null);
    if (type === 'E') this.isSkipping = true;
    else if ('123nTCIs'.includes(type) && !ENDS_ROUND.includes(request.type)) this.next++;
  }

  private keepRow(row: Buffer): void {
    const { result } = this;
    if (++result.count <= KEPT_ROWS && (result.bytes += row.length) <= KEPT_ROW_BYTES) result.rows.push(row);
  }

  private startCopy(): void {
    this.copy = { chunks: [], bytes: 0 };
    // The server ignores a Sync that was sent before the rows.
    this.requests = this.requests.filter(({ type }, at) => at <= this.next || type !== 'S');
  }

  private report(request: Request, error: Call['error']): void {
    const { copy, result } = this;
    const { portal } = request;
    [this.copy, this.result] = [null, { rows: [], count: 0, bytes: 0 }];
    if (!portal || (portal.isReported && !error)) return;
    portal.isReported = request.type === 'E';
    const { text, declaredTypes, types = declaredTypes, columnTypes = [] } = portal.statement;
    const cellsOf = (row: Buffer): Call['values'] => {
      const reader = new MessageReader(row);
      return reader
        .list(() => reader.value())
        .map((cell, at) => textOfValue(cell, isBinary(portal.resultFormats, at), columnTypes[at]));
    };
    this.listener.call({
      text,
      index: request.done++,
      values: portal.values.map((value, at) => textOfValue(value, isBinary(portal.formats, at), types[at])),
      declaredTypes,
      error,
      rowCount: result.count,
      rows: () => result.rows.map(cellsOf),
      ...(copy && { copied: copy.bytes <= KEPT_COPY_BYTES ? Buffer.concat(copy.chunks) : null }),
    });
  }

  private ready(status: string): void {
    while (!ENDS_ROUND.includes(this.requests[this.next++]?.type ?? ''));
    if (this.next * 2 >= this.requests.length) [this.requests, this.next] = [this.requests.slice(this.next), 0];
    this.isSkipping = false;
    if (status !== 'I') return;
    if (this.requests.length === 0) this.portals.clear();
    this.listener.idle();
  }
}

function columnType(message: MessageReader): number {
  const [, , , type] = [message.text(), message.int32(), message.int16(), message.int32()];
  void [message.int16(), message.int32(), message.int16()];
  return type;
}

function errorOf(message: MessageReader): Call['error'] {
  const fields = new Map<string, string>();
  for (let field = message.char(); field !== '\0'; field = message.char()) fields.set(field, message.text());
  return { code: fields.get('C') ?? '', message: fields.get('M') ?? '' };
}

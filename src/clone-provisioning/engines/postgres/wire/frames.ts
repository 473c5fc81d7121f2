/** Every message of PostgreSQL's protocol starts with a type byte and a length that counts itself. */
export const HEADER_BYTES = 5;

/** Our one addition to the protocol: the milliseconds that a request took inside an embedded engine. */
export const ENGINE_TIME = '#';

export function frame(type: string, body: Uint8Array | string = ''): Buffer {
  const message = Buffer.concat([Buffer.alloc(HEADER_BYTES), Buffer.from(body)]);
  message.write(type, 'latin1');
  message.writeUInt32BE(message.length - 1, 1);
  return message;
}

/** Cuts a stream of bytes into messages. The body of each is `data` from `start` to `end`. */
export class FrameReader {
  private held: Buffer[] = [];
  private heldBytes = 0;
  /** The size of the message that is still arriving. */
  awaitedBytes = HEADER_BYTES;

  constructor(private readonly onFrame: (type: string, data: Buffer, start: number, end: number) => void) {}

  push(chunk: Buffer): void {
    this.held.push(chunk);
    this.heldBytes += chunk.length;
    if (this.heldBytes < this.awaitedBytes) return;
    const data = this.held.length === 1 ? chunk : Buffer.concat(this.held);
    let at = 0;
    for (;;) {
      const left = data.length - at;
      this.awaitedBytes = left < HEADER_BYTES ? HEADER_BYTES : Math.max(HEADER_BYTES, 1 + data.readUInt32BE(at + 1));
      if (left < this.awaitedBytes) break;
      this.onFrame(String.fromCharCode(data[at] ?? 0), data, at + HEADER_BYTES, (at += this.awaitedBytes));
    }
    this.heldBytes = data.length - at;
    this.held = this.heldBytes ? [data.subarray(at)] : [];
  }
}

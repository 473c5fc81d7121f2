import { readSync, writeSync } from 'node:fs';
import { FrameReader, HEADER_BYTES } from '../wire/frames.js';

const CHUNK_BYTES = 64 * 1024;
const pause = new Int32Array(new SharedArrayBuffer(4));

function whenReady(move: () => number): number {
  for (;;) {
    try {
      return move();
    } catch (error) {
      const { code } = error as { code?: string };
      if (code !== 'EAGAIN' && code !== 'EINTR') process.exit(0);
      Atomics.wait(pause, 0, 0, 1);
    }
  }
}

/** The child's standard input and output. They block, since PostgreSQL reads in the middle of a COPY. */
export class ParentPipe {
  private inbox: Buffer[] = [];
  private nextIndex = 0;
  private readonly reader = new FrameReader((_, data, start, end) =>
    this.inbox.push(data.subarray(start - HEADER_BYTES, end)),
  );
  private readonly input = Buffer.alloc(CHUNK_BYTES);
  private readonly output = Buffer.alloc(CHUNK_BYTES);
  private outputBytes = 0;

  /** Waits for the next whole message. */
  next(): Buffer {
    while (this.nextIndex === this.inbox.length) {
      this.flush();
      this.inbox = [];
      this.nextIndex = 0;
      const length = whenReady(() => readSync(0, this.input));
      if (length === 0) process.exit(0);
      this.reader.push(Buffer.from(this.input.subarray(0, length)));
    }
    return this.inbox[this.nextIndex++] as Buffer;
  }

  write(bytes: Uint8Array): void {
    if (this.outputBytes + bytes.length > CHUNK_BYTES) this.flush();
    if (bytes.length > CHUNK_BYTES) return writeAll(bytes);
    this.output.set(bytes, this.outputBytes);
    this.outputBytes += bytes.length;
  }

  flush(): void {
    writeAll(this.output.subarray(0, this.outputBytes));
    this.outputBytes = 0;
  }
}

function writeAll(bytes: Uint8Array): void {
  for (let at = 0; at < bytes.length;) at += whenReady(() => writeSync(1, bytes, at));
}

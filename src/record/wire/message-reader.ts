/** Reads the fields of one message of PostgreSQL's protocol, in order. */
export class MessageReader {
  constructor(
    private readonly data: Buffer,
    private at = 0,
    private readonly end = data.length,
  ) {}

  get isDone(): boolean {
    return this.at >= this.end;
  }

  char(): string {
    return String.fromCharCode(this.data[this.at++] ?? 0);
  }

  int16(): number {
    return this.data.readUInt16BE((this.at += 2) - 2);
  }

  int32(): number {
    return this.data.readInt32BE((this.at += 4) - 4);
  }

  text(): string {
    const stop = this.data.indexOf(0, this.at);
    if (stop < 0 || stop >= this.end) throw new RangeError('A string runs past its message.');
    const text = this.data.toString('utf8', this.at, stop);
    this.at = stop + 1;
    return text;
  }

  /** Bytes that follow their length; null for SQL's NULL. */
  value(): Buffer | null {
    const length = this.int32();
    return length < 0 ? null : this.data.subarray(this.at, (this.at += length));
  }

  /** Items that follow their count. */
  list<T>(read: () => T): T[] {
    const items: T[] = [];
    for (let left = this.int16(); left > 0; left--) items.push(read());
    return items;
  }

  rest(): Buffer {
    return this.data.subarray(this.at, this.end);
  }
}

import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { decoderFor, withUnixLines } from '../../../schemas/decode-text.js';
import { messageOf, UserError } from '../../../schemas/user-error.js';
import type { DataFile } from '../../data-source.js';

/** The longest line, CSV record or statement. */
export const MAX_RECORD_LENGTH = 200 * 1024 * 1024;
const HEAD_BYTES = 4096;

const REFUSED: [magic: string, what: string, fix: string][] = [
  ['PGDMP', 'a pg_dump archive', 'Convert it with: pg_restore -f data.sql FILE'],
  ['PK\x03\x04', 'a zip archive or a spreadsheet', 'Unpack it, or save each sheet as a CSV file.'],
  ['SQLite format 3', 'a SQLite database', 'Export each table as a CSV file.'],
  ['PAR1', 'a Parquet file', 'Give it the ending .parquet.'],
  ['version https://git-lfs', 'a Git LFS pointer', 'Run git lfs pull, and pass the file with --data.'],
];

/** The first bytes of a stream, and the whole stream again. */
async function peek(chunks: ReturnType<DataFile['open']>): Promise<[Buffer, AsyncIterable<Uint8Array>]> {
  const rest = (async function* () {
    yield* chunks;
  })();
  let head = Buffer.alloc(0);
  for (let next; head.length < HEAD_BYTES && !(next = await rest.next()).done;)
    head = Buffer.concat([head, next.value]);
  async function* whole(): AsyncGenerator<Uint8Array> {
    try {
      // A file from a repository comes in one piece.
      for (let at = 0; at < head.length; at += 1 << 18) yield head.subarray(at, at + (1 << 18));
      yield* rest;
    } finally {
      await rest.return();
    }
  }
  return [head.subarray(0, HEAD_BYTES), whole()];
}

/** A file's bytes, unpacked when they are gzip. */
export async function* readBytes(file: DataFile): AsyncGenerator<Uint8Array> {
  try {
    const [head, all] = await peek(file.open());
    const isGzip = head[0] === 0x1f && head[1] === 0x8b;
    yield* isGzip ? pipeline(Readable.from(all), createGunzip({ chunkSize: 1 << 18 }), () => {}) : all;
  } catch (error) {
    throw new UserError(`${file.path} can't be read: ${messageOf(error)}.`, 'Check that the file is whole.');
  }
}

/** A file's text in runs of whole lines, each line ending in `\n`. */
export async function* readLines(file: DataFile): AsyncGenerator<string> {
  const [head, bytes] = await peek(readBytes(file));
  const refused = REFUSED.find(([magic]) => head.indexOf(magic) === 0);
  if (refused) throw new UserError(`${file.path} is ${refused[1]}.`, refused[2]);
  const decode = decoderFor(head, file.path);
  let held = '';
  for await (const chunk of bytes) {
    const text = decode(chunk, true);
    // A final \r may be the first half of \r\n.
    const end = text.lastIndexOf('\n') + 1 || text.slice(0, -1).lastIndexOf('\r') + 1;
    if (end > 0) yield withUnixLines(held + text.slice(0, end));
    held = end > 0 ? text.slice(end) : held + text;
    if (held.length > MAX_RECORD_LENGTH)
      throw new UserError(`${file.path} has a line of over 200 MB.`, 'Split that line.');
  }
  // DOS programs end a file with Ctrl-Z.
  const last = withUnixLines(held + decode()).replace('\x1a', '');
  if (last) yield last.endsWith('\n') ? last : `${last}\n`;
}

export function countLines(text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf('\n', from); at >= 0 && at < to; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

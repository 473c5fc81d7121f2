import { isUtf8 } from 'node:buffer';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { encodingOf } from '../../../schemas/decode-text.js';
import { messageOf, UserError } from '../../../schemas/user-error.js';
import type { DataFile } from '../../data-source.js';

/** The longest line, CSV record or statement. */
export const MAX_RECORD_LENGTH = 200 * 1024 * 1024;
const NEWLINE = 0x0a;
const RETURN = 0x0d;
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

async function* utf16AsUtf8(chunks: AsyncIterable<Uint8Array>, encoding: string): AsyncGenerator<Uint8Array> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

/** What bytes that aren't UTF-8 are read as. A dump names its own encoding. */
function legacyEncoding(head: string): string {
  const name = /^SET client_encoding = '(\w+)'/m.exec(head)?.[1] ?? '';
  const known: Record<string, string> = {
    LATIN2: 'iso-8859-2',
    LATIN9: 'iso-8859-15',
    KOI8R: 'koi8-r',
    EUC_JP: 'euc-jp',
  };
  return known[name] ?? (/^WIN125\d$/.test(name) ? `windows-${name.slice(3)}` : 'windows-1252');
}

/** A file's text in runs of whole lines, each line ending in `\n`, whatever its encoding and line endings. */
export async function* readLines(file: DataFile): AsyncGenerator<string> {
  const [head, bytes] = await peek(readBytes(file));
  const start = head.toString('latin1');
  const refused = REFUSED.find(([magic]) => start.startsWith(magic));
  if (refused) throw new UserError(`${file.path} is ${refused[1]}.`, refused[2]);
  const encoding = encodingOf(head);
  const legacy = new TextDecoder(legacyEncoding(start));
  let isFirst = true;
  const decode = (parts: Uint8Array[]): string => {
    const run = Buffer.concat(parts);
    // Without `stream`, some Node versions read Windows' quotes and euro sign as control characters.
    let text = isUtf8(run) ? run.toString() : legacy.decode(run, { stream: true });
    if (isFirst) text = text.replace(/^(\ufeff|ï»¿)+/, '');
    isFirst = false;
    return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  };
  let [held, heldBytes]: [Uint8Array[], number] = [[], 0];
  for await (const chunk of encoding.startsWith('utf-16') ? utf16AsUtf8(bytes, encoding) : bytes) {
    // A final \r may be the first half of \r\n.
    const end = chunk.lastIndexOf(NEWLINE) + 1 || chunk.subarray(0, -1).lastIndexOf(RETURN) + 1;
    if (end > 0) {
      yield decode([...held, chunk.subarray(0, end)]);
      [held, heldBytes] = [[], 0];
    }
    held.push(chunk.subarray(end));
    heldBytes += chunk.length - end;
    if (heldBytes > MAX_RECORD_LENGTH)
      throw new UserError(`${file.path} has a line of over 200 MB.`, 'Split that line.');
  }
  // DOS programs end a file with Ctrl-Z.
  const last = decode(held).replace('\x1a', '');
  if (last) yield last.endsWith('\n') ? last : `${last}\n`;
}

export function countLines(text: string, from = 0, to = text.length): number {
  let count = 0;
  for (let at = text.indexOf('\n', from); at >= 0 && at < to; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

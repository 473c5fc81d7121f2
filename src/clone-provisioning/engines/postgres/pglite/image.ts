import { closeSync, fstatSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs';
import { crc32 } from 'node:zlib';

const PAGE_BYTES = 8192;
const ZERO_PAGE = Buffer.alloc(PAGE_BYTES);
const NO_BYTES = new Uint8Array(0);
/** A checksum of the rest, then the length of the header. */
const PREFIX_BYTES = 8;

/** Files by path. A folder is null, and comes before what it holds. */
export type Files = Map<string, Uint8Array | null>;

interface Header {
  /** What the image's maker wants to keep with it. */
  label: unknown;
  /** Each path that differs from the base, with its size (null: a folder) and the numbers of its stored pages. */
  changed: [path: string, size: number | null, pages: number[]][];
  removed: string[];
}

const pageOf = (bytes: Uint8Array, page: number): Uint8Array =>
  bytes.subarray(page * PAGE_BYTES, (page + 1) * PAGE_BYTES);

function changedPages(bytes: Uint8Array, base: Uint8Array): number[] {
  const pages = Array.from({ length: Math.ceil(bytes.length / PAGE_BYTES) }, (_, page) => page);
  return pages.filter(
    (page) =>
      Buffer.compare(pageOf(bytes, page), page * PAGE_BYTES < base.length ? pageOf(base, page) : ZERO_PAGE) !== 0,
  );
}

/** Stores only the pages of `files` that differ from `base`, so a small schema makes a small image. */
export function writeImage(path: string, files: Files, base: Files, label: unknown): void {
  const header: Header = { label, changed: [], removed: [...base.keys()].filter((name) => !files.has(name)) };
  const parts: Uint8Array[] = [];
  for (const [name, bytes] of files) {
    const before = base.get(name);
    if (bytes === before) continue;
    const pages = bytes ? changedPages(bytes, before ?? NO_BYTES) : [];
    if (before && before.length === bytes?.length && pages.length === 0) continue;
    header.changed.push([name, bytes && bytes.length, pages]);
    if (bytes) for (const page of pages) parts.push(pageOf(bytes, page));
  }
  const json = Buffer.from(JSON.stringify(header));
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(parts.reduce((sum, part) => crc32(part, sum), crc32(json)));
  prefix.writeUInt32BE(json.length, 4);
  const file = openSync(path, 'w', 0o600);
  try {
    for (const part of [prefix, json, ...parts]) writeFileSync(file, part);
  } finally {
    closeSync(file);
  }
}

/** The files of an image that was written over `base`. Unchanged ones are shared with it. */
export function readImage(path: string, base: Files): Files {
  const image = readFileSync(path);
  let at = PREFIX_BYTES + image.readUInt32BE(4);
  const header = JSON.parse(image.toString('utf8', PREFIX_BYTES, at)) as Header;
  const files = new Map(base);
  for (const name of header.removed) files.delete(name);
  for (const [name, size, pages] of header.changed) {
    if (size === null) {
      files.set(name, null);
    } else if (pages.length * PAGE_BYTES >= size) {
      files.set(name, image.subarray(at, (at += size)));
    } else {
      const bytes = new Uint8Array(size);
      bytes.set((base.get(name) ?? NO_BYTES).subarray(0, size));
      for (const page of pages) bytes.set(image.subarray(at, (at += pageOf(bytes, page).length)), page * PAGE_BYTES);
      files.set(name, bytes);
    }
  }
  return files;
}

/** Checks a whole image without holding it in memory. Null when it is missing or damaged. */
export function readLabel<Label>(path: string): Label | null {
  let file: number | undefined;
  try {
    file = openSync(path, 'r');
    const prefix = Buffer.alloc(PREFIX_BYTES);
    readSync(file, prefix);
    if (PREFIX_BYTES + prefix.readUInt32BE(4) > fstatSync(file).size) return null;
    const json = Buffer.alloc(prefix.readUInt32BE(4));
    readSync(file, json);
    let sum = crc32(json);
    const chunk = Buffer.allocUnsafe(32 * PAGE_BYTES);
    for (let length; (length = readSync(file, chunk)) > 0;) sum = crc32(chunk.subarray(0, length), sum);
    return sum === prefix.readUInt32BE() ? ((JSON.parse(json.toString()) as Header).label as Label) : null;
  } catch {
    return null;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

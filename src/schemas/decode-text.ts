import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { UserError } from './user-error.js';

export class NotUtf8 extends UserError {
  constructor(path: string, sign = '') {
    super(`${path} is not UTF-8 text${sign}.`, 'Save it as UTF-8, or convert it with iconv.');
  }
}

/** Decodes the file that begins with `head`, piece by piece: as its byte-order mark says, or else as UTF-8. */
export function decoderFor(head: Uint8Array, path: string): (bytes?: Uint8Array, more?: boolean) => string {
  const decoder = new TextDecoder(getBOMEncoding(head) ?? 'utf-8', { fatal: true });
  return (bytes, more = false) => {
    let text: string;
    try {
      text = decoder.decode(bytes, { stream: more });
    } catch {
      throw new NotUtf8(path);
    }
    // NUL is valid UTF-8, but no database takes it as text.
    if (text.includes('\0')) throw new NotUtf8(path, ': it holds a NUL byte');
    return text;
  };
}

export function withUnixLines(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

/** A user's file as text, with `\n` ending every line. */
export function decodeText(bytes: Uint8Array, path: string): string {
  return withUnixLines(decoderFor(bytes, path)(bytes));
}

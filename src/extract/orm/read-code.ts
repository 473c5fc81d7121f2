import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { withUnixLines } from '../../schemas/decode-text.js';
import type { FileTree } from '../change-source.js';
import { FileTooLarge } from '../limits.js';

/** Empty when the file is missing or too large. Signs are ASCII and nothing is run, so bytes that aren't UTF-8 pass. */
export async function readCode(tree: FileTree, path: string): Promise<string> {
  const bytes = await tree.bytes(path).catch((error: unknown) => {
    if (error instanceof FileTooLarge) return null;
    throw error;
  });
  return bytes ? withUnixLines(legacyHookDecode(bytes)) : '';
}

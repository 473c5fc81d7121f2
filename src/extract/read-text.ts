import { decodeText } from '../schemas/decode-text.js';
import type { FileTree } from './change-source.js';

export async function readText(tree: FileTree, path: string): Promise<string | null> {
  const bytes = await tree.bytes(path);
  return bytes && decodeText(bytes, path);
}

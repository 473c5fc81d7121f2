import { readFile, stat } from 'node:fs/promises';
import { fileTooLarge, MAX_FILE_BYTES } from '../../extract/limits.js';
import { decodeText } from '../../schemas/decode-text.js';
import { messageOf, UserError } from '../../schemas/user-error.js';
import type { Side } from '../../verify/run/pair.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
};

async function readStandardInput(): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > MAX_FILE_BYTES) throw fileTooLarge('Standard input', size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** The text of a file named on the command line; `-` is standard input. */
export async function readUserFile(path: string): Promise<string> {
  try {
    if (path === '-') return decodeText(await readStandardInput(), 'Standard input');
    const { size } = await stat(path);
    if (size > MAX_FILE_BYTES) throw fileTooLarge(path, size);
    return decodeText(await readFile(path), path);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
    throw new UserError(`Cannot read ${path}: ${cause}.`, 'Check the path.');
  }
}

/** The one statement in a file, with its placeholders numbered. It may still fail to parse. */
export async function readStatementFile(path: string): Promise<Side> {
  const { onlyStatement } = await import('../../extract/files/only-statement.js');
  return onlyStatement(await readUserFile(path), path);
}

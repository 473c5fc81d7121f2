import type { Extraction } from './statement.js';
import { UserError } from '../schemas/user-error.js';

const MB = 1024 * 1024;

/** Any file of a tree, data files included. */
export const MAX_FILE_BYTES = 256 * MB;
/** A file that statements are taken from. */
export const MAX_QUERY_FILE_BYTES = 5 * MB;
export const MAX_STATEMENTS_PER_FILE = 10_000;
/** Parentheses within one statement. */
export const MAX_NESTING = 200;

export function megabytes(bytes: number): string {
  return `${Math.ceil(bytes / MB)} MB`;
}

export class FileTooLarge extends UserError {}

export function fileTooLarge(path: string, bytes: number): FileTooLarge {
  return new FileTooLarge(
    `${path} is ${megabytes(bytes)}, and the limit for one file is ${megabytes(MAX_FILE_BYTES)}.`,
    'Use a smaller file, or leave it out with `exclude` in .querydoc.yml.',
  );
}

export function tooLarge(path: string, detail: string): Extraction {
  return { statements: [], skipped: [{ file: path, line: 1, reason: 'too_large', detail }] };
}

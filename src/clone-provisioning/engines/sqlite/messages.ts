import type { Cell } from '../../../schemas/rows.js';
import type { Result, ResultColumn, SqlError } from '../../engine.js';

/** A SqlError as it crosses between processes. */
export type Failure = Pick<SqlError, 'message' | 'kind' | 'fields'>;

export interface TypedStep {
  sql: string;
  params?: Cell[];
  /** The short name of each parameter's type. */
  types?: string[];
}

export interface Description {
  paramCount: number;
  columns: ResultColumn[];
  namesAsText: string[];
}

/** Each is for the database with this number. */
export type Request = { database: number } & (
  | { action: 'open'; image: string | null; maxBytes: number }
  | { action: 'run'; steps: TypedStep[]; timeoutMs: number; maxRows?: number }
  | { action: 'describe'; sql: string }
  | { action: 'attach'; schema: string; bytes: Uint8Array; log: Uint8Array | null }
  | { action: 'save'; path: string }
  | { action: 'close' }
);

export interface Replies {
  open: null;
  run: (Result | Failure)[];
  describe: Description;
  attach: null;
  save: null;
  close: null;
}

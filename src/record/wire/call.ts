import type { Cell } from '../../schemas/rows.js';

/** One run of one statement, with the server's answer. */
export interface Call {
  /** The text as it was sent. A simple query may hold several statements. */
  text: string;
  /** Which of them this is. */
  index: number;
  values: Cell[];
  /** The ids of the parameters' types where the client declared them, and 0 elsewhere. */
  declaredTypes: number[];
  error: { code: string; message: string } | null;
  /** How many rows came back. */
  rowCount: number;
  /** The first of those rows. They are decoded only when asked for. */
  rows(): Cell[][];
  /** What a `COPY … FROM STDIN` was given; null when it was too much to keep. */
  copied?: Buffer | null;
}

/** Follows one session. */
export interface SessionListener {
  call(call: Call): void;
  /** The server is ready for more, and no transaction is open. */
  idle(): void;
}

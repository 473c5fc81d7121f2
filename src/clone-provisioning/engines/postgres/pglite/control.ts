/** The unprivileged role that every session on PGlite runs as. */
export const SESSION_ROLE = 'querydoc';

/** The type of a message that is for the child and not for PostgreSQL. Its body is a Control, as JSON. */
export const CONTROL = '!';

/** Forgets the current database and starts the one in `image`, or the empty one in `base`. */
export interface Load {
  action: 'load';
  base: string;
  image: string | null;
  searchPath: string;
}

export type Control =
  | Load
  /** Shuts the database down and writes its image. */
  | { action: 'save'; image: string; label: unknown }
  /** Says that the database is no longer needed. It gets no answer. */
  | { action: 'rest' };

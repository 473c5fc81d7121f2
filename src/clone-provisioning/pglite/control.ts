/** The unprivileged role that every session on PGlite runs as. */
export const SESSION_ROLE = 'querydoc';

/** The type of a message that is for the child and not for PostgreSQL. Its body is a Control, as JSON. */
export const CONTROL = '!';

export type Control =
  /** Forgets the current database and starts the one in `image`, or the empty one. */
  | { action: 'load'; base: string; image: string | null; searchPath: string }
  /** Shuts the database down and writes its image. */
  | { action: 'save'; image: string; label: unknown };

/** How a script is written for a database's own shell. */
export interface Shell {
  /** Opens a transaction, in a session such as the clone's. */
  opening(migration: string[]): string[];
  /** Runs a statement with these values for its parameters. */
  run(name: string, sql: string, literals: string[]): string[];
}

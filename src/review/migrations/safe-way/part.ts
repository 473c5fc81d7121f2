/** One step of a safe way. Its locks are released before the next begins. */
export interface Part {
  statements: string[];
  inTransaction: boolean;
}

export const together = (...statements: string[]): Part => ({ statements, inTransaction: true });
export const alone = (statement: string): Part => ({ statements: [statement], inTransaction: false });

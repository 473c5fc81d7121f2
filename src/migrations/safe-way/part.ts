/** One step of a safe way. Its locks are released before the next begins. */
export interface Part {
  statements: string[];
  inTransaction: boolean;
  /** It reads every row, so it must not share a transaction with a lock. */
  scans?: boolean;
}

export const together = (...statements: string[]): Part => ({ statements, inTransaction: true });
export const alone = (statement: string): Part => ({ statements: [statement], inTransaction: false });

/** Neighbours that only change the catalog can be one migration. */
export function joinBrief(parts: Part[]): Part[] {
  const isBrief = (part: Part): boolean => part.inTransaction && !part.scans;
  const joined: Part[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (last && isBrief(last) && isBrief(part)) last.statements.push(...part.statements);
    else joined.push({ ...part, statements: [...part.statements] });
  }
  return joined;
}

/** A fault in what the user gave us. It is printed without a stack trace and exits 2. */
export class UserError extends Error {
  override readonly name = 'UserError';

  /** `fix` tells the user what to do next. */
  constructor(
    cause: string,
    readonly fix?: string,
  ) {
    super(fix ? `${cause}\n${fix}` : cause);
  }
}

/** Errors from Node and from other realms are not always `instanceof Error`. */
export function messageOf(error: unknown): string {
  if (typeof error === 'object' && error !== null && 'message' in error) return String(error.message);
  return String(error);
}

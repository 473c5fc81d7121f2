/** The time that a review may spend on search, timing and rewrites. It starts when first asked for. */
export class Budget {
  private end: number | undefined;

  constructor(
    readonly seconds: number,
    private readonly signal?: AbortSignal,
  ) {}

  private get leftMs(): number {
    this.signal?.throwIfAborted();
    this.end ??= Date.now() + this.seconds * 1000;
    return Math.max(0, this.end - Date.now());
  }

  get isSpent(): boolean {
    return this.leftMs === 0;
  }

  /** A deadline for one of `parts` pieces of work, so that the first can't use up the time of the others. */
  deadline(parts = 1): number {
    return Date.now() + this.leftMs / Math.max(1, parts);
  }
}

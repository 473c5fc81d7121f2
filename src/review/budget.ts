import { shareOf } from './comparison/check.js';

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

  deadline(parts = 1): number {
    return shareOf(Date.now() + this.leftMs, parts);
  }
}

/** A small seeded generator (mulberry32), so that a search runs the same way each time. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = (seed ^ 0x9e3779b9) >>> 0;
  }

  /** From 0 up to, but not including, 1. */
  next(): number {
    let t = (this.state = (this.state + 0x6d2b79f5) >>> 0);
    t = Math.imul(t ^ (t >>> 15), t | 1);
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  }

  below(count: number): number {
    return Math.floor(this.next() * count);
  }

  chance(share: number): boolean {
    return this.next() < share;
  }

  /** `items` must not be empty. */
  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)] as T;
  }

  /** Like `pick`, but mostly one of the first few. */
  pickEarly<T>(items: readonly T[]): T {
    let at = 0;
    while (this.chance(0.6)) at++;
    return items[at % items.length] as T;
  }

  /** Like `pick`, with each item as likely as its weight. */
  pickWeighted<T>(items: readonly [weight: number, item: T][]): T {
    let left = this.below(items.reduce((sum, [weight]) => sum + weight, 0));
    return items.find(([weight]) => (left -= weight) < 0)?.[1] as T;
  }

  shuffled<T>(items: readonly T[]): T[] {
    const result = [...items];
    for (let i = result.length - 1; i > 0; i--) {
      const j = this.below(i + 1);
      [result[i], result[j]] = [result[j] as T, result[i] as T];
    }
    return result;
  }
}

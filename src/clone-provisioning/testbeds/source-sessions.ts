import type { Clone } from '../engine.js';
import { openSource, type Source } from '../engines/postgres/source/open-source.js';

/** Every transaction sees one snapshot, so that writes beside it can't make two statements differ. */
const ONE_SNAPSHOT = "SET default_transaction_isolation = 'repeatable read'";

/** Read-only sessions on the user's database, opened as borrowers overlap and kept for the next. */
export class SourceSessions {
  private readonly idle: Source[] = [];

  constructor(
    private readonly url: string,
    private readonly timeoutMs?: number,
  ) {}

  async lend<T>(use: (source: Clone) => Promise<T>): Promise<T> {
    const session = await this.take();
    try {
      const result = await use(session);
      this.idle.push(session);
      return result;
    } catch (error) {
      await session.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.idle.splice(0).map((session) => session.close()));
  }

  /** An idle session may have been cut by the server, and is then replaced. */
  private async take(): Promise<Source> {
    const kept = this.idle.pop();
    const session = kept ?? (await openSource(this.url, { timeoutMs: this.timeoutMs }));
    try {
      await session.query(ONE_SNAPSHOT);
      return session;
    } catch (error) {
      await session.close();
      if (kept) return this.take();
      throw error;
    }
  }
}

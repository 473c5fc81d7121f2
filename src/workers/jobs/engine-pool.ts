import type { Engine, EngineOptions } from '../../clone-provisioning/engine.js';
import { openEngine, usesCloneServer } from '../../clone-provisioning/engines/open-engine.js';
import { messageOf, UserError } from '../../schemas/user-error.js';

const IDLE_MS = 10 * 60_000;

interface Idle {
  key: string;
  engine: Engine;
  expiry: NodeJS.Timeout;
}

/** Keeps engines warm between reviews. A review has its engines to itself, so closing them stops only its SQL. */
export class EnginePool {
  private readonly idle: Idle[] = [];

  constructor(private readonly maxIdle: number) {}

  /** Engines come back only from work that ended well: after a fault they may be broken. */
  async lend<T>(use: (borrow: (options: EngineOptions) => Promise<Engine>) => Promise<T>): Promise<T> {
    const lent = new Map<string, Promise<Engine>>();
    let ended = false;
    const borrow = async (options: EngineOptions): Promise<Engine> => {
      if (ended) throw new Error('This review has been stopped.');
      const key = JSON.stringify(Object.entries(options).sort());
      if (!lent.has(key)) lent.set(key, this.take(key, options));
      return lent.get(key)!;
    };

    try {
      const result = await use(borrow);
      ended = true;
      for (const [key, engine] of lent)
        await engine.then(
          (opened) => this.keep(key, opened),
          () => {},
        );
      return result;
    } catch (error) {
      ended = true;
      const engines = await Promise.all([...lent.values()].map((engine) => engine.catch(() => null)));
      const fault = error instanceof UserError ? await serverFault(engines) : null;
      await Promise.allSettled(engines.map((engine) => engine?.close()));
      throw fault ?? error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.idle].map((entry) => this.retire(entry)));
  }

  private async take(key: string, options: EngineOptions): Promise<Engine> {
    const entry = this.idle.findLast((one) => one.key === key);
    if (entry) return this.remove(entry);
    const onServer = usesCloneServer(options);
    return openEngine(options).catch((error: unknown) => Promise.reject(onServer ? asOurFault(error) : error));
  }

  private async keep(key: string, engine: Engine): Promise<void> {
    const entry: Idle = { key, engine, expiry: setTimeout(() => void this.retire(entry), IDLE_MS).unref() };
    if (this.idle.push(entry) > this.maxIdle) await this.retire(this.idle[0]!);
  }

  private remove(entry: Idle): Engine {
    clearTimeout(entry.expiry);
    this.idle.splice(this.idle.indexOf(entry), 1);
    return entry.engine;
  }

  private async retire(entry: Idle): Promise<void> {
    await this.remove(entry)
      .close()
      .catch(() => {});
  }
}

/** An unreachable clone server is a UserError on the command line. Here it is worth a retry, and its address is private. */
async function serverFault(engines: (Engine | null)[]): Promise<Error | null> {
  const server = engines.find((engine) => engine?.can.port);
  return server ? server.findTemplate('').then(() => null, asOurFault) : null;
}

function asOurFault(error: unknown): Error {
  return new Error(messageOf(error));
}

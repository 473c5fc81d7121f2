import type { Socket } from 'node:net';
import type { SqlError } from '../../engine.js';
import { startChild, type Child } from './child-process.js';
import { LONGEST_TIMER_MS, timeLimitError } from './engine-limits.js';

/** How long an engine gets to heed its time limit before its process is killed. */
const GRACE_MS = 1000;

type Reply<Failure> = { value: unknown } | { failure: Failure };

/** An embedded engine's child process. It answers one request at a time, in the order asked. */
export class RequestProcess<Request extends { action: keyof Replies }, Replies, Failure> {
  isAlive = true;
  private readonly child: Child;
  private queue: Promise<unknown> = Promise.resolve();
  private waiting: { resolve(reply: Reply<Failure>): void; reject(error: Error): void } | undefined;
  private ending: Error | undefined;

  constructor(
    label: string,
    entry: URL,
    private readonly asSqlError: (failure: Failure) => SqlError,
  ) {
    this.child = startChild(entry, { ipc: true });
    this.child.process.on('message', (reply: Reply<Failure>) => this.waiting?.resolve(reply));
    void this.child.ended.then(({ limit, stderr }) => {
      this.isAlive = false;
      this.ending ??= limit ?? new Error(`${label} stopped: ${stderr.trim() || this.child.process.signalCode}`);
      this.waiting?.reject(this.ending);
    });
    this.holdOpen(false);
  }

  ask<Asked extends Request>(
    request: Asked,
    timeoutMs = LONGEST_TIMER_MS,
    signal?: AbortSignal,
  ): Promise<Replies[Asked['action']]> {
    const reply = this.queue.then(() => this.send(request, timeoutMs, signal));
    this.queue = reply.catch(() => {});
    return reply;
  }

  private async send<Asked extends Request>(
    request: Asked,
    timeoutMs: number,
    signal?: AbortSignal,
  ): Promise<Replies[Asked['action']]> {
    if (this.ending) throw this.ending;
    const stop = (): void => void this.kill(timeLimitError(timeoutMs));
    const timer = setTimeout(stop, Math.min(timeoutMs + GRACE_MS, LONGEST_TIMER_MS));
    signal?.addEventListener('abort', stop);
    try {
      const reply = await new Promise<Reply<Failure>>((resolve, reject) => {
        this.waiting = { resolve, reject };
        // A send can only fail because the child has ended, which is reported above.
        this.child.process.send(request, () => {});
      });
      if ('failure' in reply) throw this.asSqlError(reply.failure);
      return reply.value as Replies[Asked['action']];
    } finally {
      signal?.removeEventListener('abort', stop);
      clearTimeout(timer);
    }
  }

  async kill(reason = new Error('This engine has been closed.')): Promise<void> {
    this.isAlive = false;
    this.ending ??= reason;
    this.holdOpen(true);
    this.child.process.kill('SIGKILL');
    await this.child.ended;
  }

  /** An idle child must not keep our own process from ending. A request's timer holds it while there is one. */
  private holdOpen(hold: boolean): void {
    const { process } = this.child;
    for (const handle of [
      process,
      process.channel,
      process.stdin as Socket,
      process.stdout as Socket,
      process.stderr as Socket,
    ])
      handle?.[hold ? 'ref' : 'unref']();
  }
}

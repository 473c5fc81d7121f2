import type { Socket } from 'node:net';
import { kindOfSqlstate } from '../../../sql/dialects/standard/error-kinds.js';
import { startChild } from '../resources/child-process.js';
import { LONGEST_TIMER_MS, timeLimitError } from '../resources/engine-limits.js';
import { SqlError } from '../../engine.js';
import type { Failure, Replies, Reply, Request } from './messages.js';

/** How long DuckDB gets to heed an interrupt before its process is killed. */
const GRACE_MS = 1000;

export const asSqlError = ({ message, code, fields }: Failure): SqlError =>
  new SqlError(message, kindOfSqlstate(code), fields, code);

/** A child process that holds one database at a time, and answers one request at a time. */
export class DuckProcess {
  isAlive = true;
  private readonly child = startChild(new URL('./duckdb-child.js', import.meta.url), { ipc: true });
  private waiting: { resolve(reply: Reply): void; reject(error: Error): void } | undefined;
  private ending: Error | undefined;

  constructor() {
    this.child.process.on('message', (reply: Reply) => this.waiting?.resolve(reply));
    void this.child.ended.then(({ limit, stderr }) => {
      this.isAlive = false;
      this.ending ??= limit ?? new Error(`DuckDB stopped: ${stderr.trim() || this.child.process.signalCode}`);
      this.waiting?.reject(this.ending);
    });
    this.holdOpen(false);
  }

  async ask<Asked extends Request>(request: Asked, timeoutMs = LONGEST_TIMER_MS): Promise<Replies[Asked['action']]> {
    if (this.ending) throw this.ending;
    const timer = setTimeout(
      () => void this.kill(timeLimitError(timeoutMs)),
      Math.min(timeoutMs + GRACE_MS, LONGEST_TIMER_MS),
    );
    try {
      const reply = await new Promise<Reply>((resolve, reject) => {
        this.waiting = { resolve, reject };
        // A send can only fail because the child has ended, which is reported above.
        this.child.process.send(request, () => {});
      });
      if ('failure' in reply) throw asSqlError(reply.failure);
      return reply.value as Replies[Asked['action']];
    } finally {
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

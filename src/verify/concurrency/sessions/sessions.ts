import { setTimeout as pause } from 'node:timers/promises';
import type { Clone } from '../../../clone-provisioning/engine.js';
import { runAll } from '../../run/transaction.js';
import type { Run, Sent } from '../units/run.js';
import type { Schedule } from './schedules.js';

/** What happened, in order. A statement that has to wait comes twice, unless a deadlock ends it. */
export type Event = { session: 0 | 1; sent: Sent; is: 'done' | 'waiting' | 'resumed' } | { session: 2; sql: string };

interface Session {
  clone: Clone;
  pid: string;
}

class Interleaving {
  readonly events: Event[] = [];
  private readonly running = new Map<0 | 1, Promise<void>>();
  private readonly failures: unknown[] = [];

  constructor(
    private readonly control: Clone,
    private readonly sessions: Session[],
    private readonly runs: [Run, Run],
  ) {}

  get isDeadlocked(): boolean {
    return this.runs.some(({ error }) => error?.is('deadlock'));
  }

  /** Runs up to `count` statements of one session. False when it could run none. */
  async advance(session: 0 | 1, count: number): Promise<boolean> {
    const run = this.runs[session];
    const start = run.sent.length;
    for (let left = count; left > 0 && !this.running.has(session) && !this.isDeadlocked && run.next;) {
      left -= Number(run.next.role === 'work');
      const sending = run
        .send((this.sessions[session] as Session).clone)
        .catch((error: unknown) => void this.failures.push(error));
      this.running.set(
        session,
        sending.then(() => void this.running.delete(session)),
      );
      const event: Event = { session, sent: run.sent.at(-1) as Sent, is: 'waiting' };
      this.events.push(event);
      await this.settle(event);
    }
    return run.sent.length > start;
  }

  async sendThird(sql: string, ...before: string[]): Promise<void> {
    await runAll((this.sessions[2] as Session).clone, [...before, sql]);
    this.events.push({ session: 2, sql });
    await this.settle();
  }

  /** Ends when every statement that was sent is either done or waits for a lock, as the server itself says. */
  private async settle(latest?: Event & { session: 0 | 1 }): Promise<void> {
    const waited = ([0, 1] as const).filter((session) => this.isWaiting(session) && session !== latest?.session);
    for (let seen = ''; this.running.size > 0;) {
      const pending = [...this.running.keys()];
      // The pause only spaces the questions out.
      if (await Promise.race([...this.running.values(), pause(seen ? 0 : 1, 'ask')]).then((one) => one !== 'ask'))
        continue;
      const pids = pending.map((session) => this.sessions[session]?.pid ?? '');
      const [blockers = []] = (
        await this.control.query(`SELECT ${pids.map((pid) => `pg_blocking_pids(${pid})`).join()}`)
      ).rows;
      const lists = blockers.map((list) => (list ?? '').slice(1, -1).split(',').filter(Boolean));
      const isCircle = pids.length === 2 && lists.every((list, i) => list.includes(pids[1 - i] ?? ''));
      // The server breaks a circle itself. With two sessions, its answer may mix two moments, so it has to be given twice.
      const state = lists.every((list) => list.length > 0) && !isCircle ? JSON.stringify([pids, lists]) : '';
      if (state && pending.length === this.running.size && (pending.length === 1 || state === seen)) break;
      seen = state;
    }
    if (this.failures.length > 0) throw this.failures[0];
    if (this.isDeadlocked) return;
    if (latest && !this.running.has(latest.session)) latest.is = 'done';
    for (const session of waited.filter((one) => !this.running.has(one)))
      this.events.push({ session, sent: this.runs[session].sent.at(-1) as Sent, is: 'resumed' });
  }

  private isWaiting(session: 0 | 1): boolean {
    const last = this.events.findLast((event) => event.session === session);
    return last !== undefined && 'is' in last && last.is === 'waiting';
  }

  /** Leaves no transaction open and no lock held. */
  async end(): Promise<void> {
    await Promise.all(
      this.sessions.map(({ clone }) => clone.batch([{ sql: 'ROLLBACK' }, { sql: 'SELECT pg_advisory_unlock_all()' }])),
    );
  }

  get isStuck(): boolean {
    return this.running.size > 0 || this.isDeadlocked;
  }
}

/** Two sessions that are stepped in a chosen order, and a third that holds a lock. `control` watches them. */
export class Sessions {
  private constructor(
    readonly control: Clone,
    private readonly sessions: Session[],
  ) {}

  static async open(control: Clone): Promise<Sessions> {
    const open = async (): Promise<Session> => {
      const clone = control.openSession?.() as Clone;
      return { clone, pid: (await clone.query('SELECT pg_backend_pid()')).rows[0]?.[0] ?? '' };
    };
    return new Sessions(control, await Promise.all([open(), open(), open()]));
  }

  async alone(run: Run): Promise<void> {
    await run.finish((this.sessions[0] as Session).clone);
  }

  async play(runs: [Run, Run], { first, pauses, hold }: Schedule): Promise<Event[]> {
    const second = first === 0 ? 1 : 0;
    const play = new Interleaving(this.control, this.sessions, runs);
    if (hold) await play.sendThird(hold, 'BEGIN');
    await play.advance(first, pauses[0]);
    await play.advance(second, pauses[1]);
    if (hold) await play.sendThird('COMMIT');
    while ((await play.advance(first, Infinity)) || (await play.advance(second, 1)));
    if (play.isStuck) await play.end();
    return play.events;
  }
}

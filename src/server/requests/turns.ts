import { RequestError } from './request-error.js';

const MAX_WAITING = 200;

/** Work on the database takes turns, so that one request does not spoil another's timing. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  async take<T>(work: () => Promise<T>): Promise<T> {
    if (this.waiting >= MAX_WAITING)
      throw new RequestError(429, 'CAPACITY_REACHED', `${MAX_WAITING} requests are waiting already.`);
    this.waiting++;
    const turn = this.last.then(work).finally(() => this.waiting--);
    this.last = turn.catch(() => undefined);
    return turn;
  }
}

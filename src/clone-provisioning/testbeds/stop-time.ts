import { AsyncLocalStorage } from 'node:async_hooks';
import { type Clone, type Limits, SqlError } from '../engine.js';
import { overrideClone } from './override-clone.js';

/** A statement was stopped for want of time. It is no SqlError, since it says nothing of the statement. */
export class OutOfTime extends Error {
  override readonly name = 'OutOfTime';
}

/** Quick statements still run after the time is up, so that work can end in order and show what it found. */
const LEAST_MS = 2000;

const stopTime = new AsyncLocalStorage<number>();

/** Stops any statement on a clone that `work` borrows, if it is still running at `time`, a `Date.now()`. */
export function stoppingAt<T>(time: number, work: () => Promise<T>): Promise<T> {
  return stopTime.run(time, work);
}

export function withStopTime(clone: Clone): Clone {
  const time = stopTime.getStore();
  if (time === undefined) return clone;
  const limited = async <T>(limits: Limits = {}, run: (limits: Limits) => Promise<T>): Promise<T> => {
    const timeoutMs = Math.max(LEAST_MS, time - Date.now());
    if (timeoutMs >= (limits.timeoutMs ?? clone.timeoutMs ?? Infinity)) return run(limits);
    const end = Date.now() + timeoutMs;
    try {
      return await run({ ...limits, timeoutMs });
    } catch (error) {
      throw error instanceof SqlError && error.is('timeout') && Date.now() >= end - 1 ? new OutOfTime() : error;
    }
  };
  return overrideClone(clone, {
    query: (sql, params, limits) => limited(limits, (own) => clone.query(sql, params, own)),
    batch: (steps, limits) => limited(limits, (own) => clone.batch(steps, own)),
  });
}

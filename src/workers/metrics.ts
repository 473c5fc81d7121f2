import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Queues } from './queue/queue.js';

export interface WorkerMetrics {
  registry: Registry;
  /** Starts timing an attempt. The function that it gives records the outcome, and gives the seconds taken. */
  begin(kind: string): (outcome: string) => number;
}

export function workerMetrics(queues: Queues): WorkerMetrics {
  const registry = new Registry();
  const registers = [registry];
  const attempts = new Counter({
    name: 'querydoc_jobs_total',
    help: 'Attempts at jobs, by outcome.',
    labelNames: ['kind', 'outcome'],
    registers,
  });
  const seconds = new Histogram({
    name: 'querydoc_job_seconds',
    help: 'Time of one attempt.',
    labelNames: ['kind'],
    buckets: [0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 600],
    registers,
  });
  new Gauge({
    name: 'querydoc_queue_jobs',
    help: 'Jobs in Redis, by state. Every worker reports the same counts.',
    labelNames: ['queue', 'state'],
    registers,
    async collect() {
      this.reset();
      if (queues.redis.status !== 'ready') return;
      for (const queue of [queues.quick, queues.slow]) {
        const {
          prioritized = 0,
          waiting = 0,
          ...rest
        } = await queue.getJobCounts('waiting', 'prioritized', 'delayed', 'active', 'failed');
        for (const [state, count] of Object.entries({ ...rest, waiting: waiting + prioritized }))
          this.set({ queue: queue.name, state }, count);
      }
    },
  });

  return {
    registry,
    begin(kind) {
      const stop = seconds.startTimer({ kind });
      return (outcome) => {
        attempts.inc({ kind, outcome });
        return Number(stop().toFixed(3));
      };
    },
  };
}

import type { Job } from 'bullmq';
import { originOf, type SlowJob } from '../../schemas/job.js';
import type { Queues } from './queue.js';

const RECENT_FAILURES = 200;

/** Queues the closing of a failed job's check run, once. The job itself is kept for the operator. */
export async function giveUp(queues: Queues, failed: Job<SlowJob>): Promise<void> {
  if (failed.progress === 'abandoned') return;
  const job = { ...failed.data, report: undefined };
  await queues.addQuick({ ...originOf(job), kind: 'abandon', job }, { jobId: `abandon-${failed.id}` });
  await queues.leaveBacklog(job);
  await queues.forgetDelivery(job.delivery);
  await failed.updateProgress('abandoned');
}

/** A worker can be killed between a job's last failure and `giveUp`. */
export async function giveUpOnFailed(queues: Queues): Promise<void> {
  for (const failed of await queues.slow.getFailed(0, RECENT_FAILURES - 1)) if (failed) await giveUp(queues, failed);
}

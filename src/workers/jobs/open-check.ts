import type { Repository } from '../../github/api/client.js';
import { retrying } from '../../github/api/retrying.js';
import { type CheckRun, createRun, listRunsOf, readRunLabel, writeRunLabel } from '../../github/publish/check-run.js';
import { inputsOf, readRevision, type Revision } from '../../github/source/revision.js';
import { type ChangeJob, originOf } from '../../schemas/job.js';
import { type JobContext, repositoryOf } from './job-context.js';
import { subjectKey } from '../queue/queue.js';

const NEWEST_RUN_SECONDS = 30 * 24 * 60 * 60;

/**
 * Queues a check run for the pull request as it stands now, unless that was reviewed already. Only this job creates
 * runs, and it gives each one a review job that is bound to complete it.
 */
export async function openCheck(context: JobContext<ChangeJob>): Promise<string> {
  const { job, queues, failedAttempts } = context;
  const repository = repositoryOf(context);
  const revision = await readRevision(repository, job.subject);
  if (revision.head === job.replaces && failedAttempts < 2)
    throw new Error('GitHub still shows the head from before the push.');

  const { appId } = await context.app.identity();
  const runsOn = (head: string): Promise<CheckRun[]> => listRunsOf(repository, job.subject, head, appId);
  const queueReview = ({ id, head, externalId }: CheckRun): Promise<void> =>
    queues.addSlow({
      ...originOf(job),
      kind: 'review',
      subject: job.subject,
      run: { id, head, external_id: externalId },
    });

  const chosen = revision.open ? await findOrCreate(context, repository, revision, runsOn) : null;
  if (chosen && !chosen.completed) {
    await queues.redis.set(newestRunKey(context), chosen.id, 'EX', NEWEST_RUN_SECONDS);
    await queueReview(chosen);
  }
  // An attempt that was killed may have left a run with no job. Its job will see that it is stale, and close it.
  for (const head of job.opened_on ?? []) {
    for (const run of await runsOn(head)) if (!run.completed && run.id !== chosen?.id) await queueReview(run);
  }
  return !chosen ? 'closed' : chosen.completed ? 'already reviewed' : 'queued';
}

/** Holds the id of the one run that may still publish. */
export function newestRunKey({ queues, job }: Pick<JobContext<Omit<ChangeJob, 'kind'>>, 'queues' | 'job'>): string {
  return queues.key('newest', subjectKey(job, job.subject));
}

async function findOrCreate(
  context: JobContext<ChangeJob>,
  repository: Repository,
  revision: Revision,
  runsOn: (head: string) => Promise<CheckRun[]>,
): Promise<CheckRun> {
  const { job, queues } = context;
  const { head } = revision;
  const label = { subject: job.subject, inputs: inputsOf(revision), rerun: job.rerun ?? '' };
  const newest = await queues.redis.get(newestRunKey(context));

  const serves = (run: CheckRun): boolean => {
    const { inputs, rerun } = readRunLabel(run.externalId, head) ?? {};
    if (run.cancelled || inputs !== label.inputs || (job.rerun && rerun !== job.rerun)) return false;
    // After a push back to a commit that was reviewed before, the comments are about another commit.
    return !run.completed || newest === null || newest === String(run.id);
  };
  return retrying(async () => {
    const runs = await runsOn(head);
    const found = (job.rerun ? runs : runs.slice(-1)).findLast(serves);
    if (found) return found;
    await context.save({ ...job, opened_on: [...new Set([...(job.opened_on ?? []), head])] });
    return createRun(repository, head, writeRunLabel(label));
  });
}

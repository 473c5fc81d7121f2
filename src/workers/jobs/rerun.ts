import { listRuns, readRunLabel } from '../../github/publish/check-run.js';
import { originOf, type RerunJob, type Subject } from '../../schemas/job.js';
import { type JobContext, repositoryOf } from './job-context.js';

/** Re-run was pressed. A fork's payload names no pull request, but our runs on its commit do. */
export async function rerun(context: JobContext<RerunJob>): Promise<string> {
  const { job, queues, app } = context;
  const named = (ids: string[]): Subject[] => ids.flatMap((id) => readRunLabel(id, job.head)?.subject ?? []);

  let subjects = named([job.external_id ?? '']);
  if (subjects.length === 0) {
    const runs = await listRuns(repositoryOf(context), job.head, (await app.identity()).appId);
    subjects = named(runs.map(({ externalId }) => externalId));
  }
  if (subjects.length === 0) subjects = job.pulls.map((pull) => ({ type: 'pull', pull }));

  const distinct = new Map(subjects.map((subject) => [JSON.stringify(subject), subject]));
  for (const subject of distinct.values())
    await queues.addQuick({ ...originOf(job), kind: 'change', subject, rerun: job.delivery });
  return distinct.size ? 'queued' : 'nothing to repeat';
}

import { nullIfRefused } from '../../github/api/request-errors.js';
import { reply } from '../../github/commands/respond.js';
import { failedResult } from '../../github/publish/check-result.js';
import { completeRun } from '../../github/publish/check-run.js';
import { postFailure } from '../../github/publish/post-comments.js';
import { prose } from '../../report/markdown-text.js';
import type { AbandonJob } from '../../schemas/job.js';
import { conversationOf, type JobContext, repositoryOf } from './job-context.js';
import { newestRunKey } from './open-check.js';

/** Ends what a job that failed for good left open. The error stays in the log, since it may name our hosts. */
export async function abandon(context: JobContext<AbandonJob>): Promise<string> {
  const { queues } = context;
  const { job } = context.job;
  const repository = repositoryOf(context);
  const cause = `querydoc failed several times, through a fault of its own or of GitHub. Its operator can find delivery \`${job.delivery}\` in the log.`;

  if (job.kind === 'candidate') {
    await reply(
      await conversationOf(context, repository, job.comment.pull),
      job.comment,
      `**The candidate was not run.** ${prose(cause)}`,
    );
    return 'answered';
  }
  const outcome = failedResult(`${cause}\nPress Re-run, or comment \`/querydoc verify\`, to try again.`);
  await completeRun(repository, job.run.id, outcome);
  const isNewest = (await queues.redis.get(newestRunKey({ queues, job }))) === String(job.run.id);
  if (isNewest && job.subject.type === 'pull') {
    await nullIfRefused(
      postFailure(await conversationOf(context, repository, job.subject.pull), job.run.head, outcome),
    );
  }
  return 'failure';
}

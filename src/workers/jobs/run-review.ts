import type { Repository } from '../../github/api/client.js';
import { nullIfRefused } from '../../github/api/request-errors.js';
import { type CheckOutcome, failedOutcome, reportOutcome, SUPERSEDED } from '../../github/publish/check-outcome.js';
import { completeRun, listRunsOf, readRunLabel, startRun } from '../../github/publish/check-run.js';
import { acceptancesIn, type Conversation, readOwnComments } from '../../github/publish/conversation.js';
import { postComments, postFailure } from '../../github/publish/post-comments.js';
import type { PullFile } from '../../github/source/pull-files.js';
import { openRemoteSource } from '../../github/source/remote-source.js';
import { inputsOf, readRevision, type Revision } from '../../github/source/revision.js';
import { postableMessage } from '../../schemas/data-error.js';
import { originOf, type ReviewJob } from '../../schemas/job.js';
import type { Report } from '../../schemas/report.js';
import { UserError } from '../../schemas/user-error.js';
import { conversationOf, type JobContext, repositoryOf } from '../job-context.js';
import { subjectKey } from '../queue.js';
import { withLock } from '../subject-lock.js';
import { newestRunKey } from './open-check.js';

const WATCH_MS = 500;

type Context = JobContext<ReviewJob>;
type Result = { report: Report; files: PullFile[] } | { refusal: string };

/** Takes one check run from queued to completed. A run that is no longer the newest is cancelled, and posts nothing. */
export async function runReview(context: Context): Promise<string> {
  const { job, queues } = context;
  return withLock(
    queues.redis,
    queues.key('lock', subjectKey(job, job.subject)),
    `run-${job.run.id}`,
    async (confirmLock) => {
      const repository = repositoryOf(context, confirmLock);
      const runs = await listRunsOf(repository, job.subject, job.run.head, (await context.app.identity()).appId);
      const own = runs.find(({ id }) => id === job.run.id);
      if (own?.completed) return own.cancelled ? supersede(context, repository) : 'already complete';

      const revision = await currentRevision(context, repository);
      if (!revision) return supersede(context, repository);
      // GitHub shows the run that completed last, so an older one must not be cancelled after ours.
      for (const { id, completed } of runs)
        if (!completed && id < job.run.id) await completeRun(repository, id, SUPERSEDED);
      await startRun(repository, job.run.id);

      const conversation =
        job.subject.pull === null ? null : await conversationOf(context, repository, job.subject.pull);
      const result = await reviewWhileNewest(context, repository, revision, conversation);
      try {
        if (!result || !(await currentRevision(context, repository))) return await supersede(context, repository);
        const outcome = await publish(context, result, job.subject.type === 'pull' ? conversation : null);
        await completeRun(repository, job.run.id, outcome);
        return outcome.conclusion;
      } catch (error) {
        if (result && 'report' in result) await context.save({ ...job, report: result.report });
        throw error;
      }
    },
  );
}

async function isNewest(context: Context): Promise<boolean> {
  const newest = await context.queues.redis.get(newestRunKey(context));
  return newest === null || newest === String(context.job.run.id);
}

/** Null once the run is about something that is no longer there. */
async function currentRevision(context: Context, repository: Repository): Promise<Revision | null> {
  const { subject, run } = context.job;
  if (!(await isNewest(context))) return null;
  const revision = await readRevision(repository, subject);
  return revision.open && inputsOf(revision) === readRunLabel(run.external_id, run.head)?.inputs ? revision : null;
}

/** The event that made this run stale may have been lost, so the pull request is looked at again, once things settle. */
async function supersede({ job, queues }: Context, repository: Repository): Promise<string> {
  await completeRun(repository, job.run.id, SUPERSEDED);
  await queues.addQuick({ ...originOf(job), kind: 'change', subject: job.subject }, { settle: true });
  return 'superseded';
}

/** Null when a newer run was opened meanwhile, which stops the review at once. */
async function reviewWhileNewest(
  context: Context,
  repository: Repository,
  revision: Revision,
  conversation: Conversation | null,
): Promise<Result | null> {
  const { job, reviewer } = context;
  const overtaken = new AbortController();
  const watch = setInterval(
    () =>
      isNewest(context).then(
        (newest) => newest || overtaken.abort(),
        () => {},
      ),
    WATCH_MS,
  );
  try {
    const source = await openRemoteSource(repository, revision, reviewer.blobs);
    if (job.report) return { report: job.report, files: source.files };
    const accepted = conversation ? acceptancesIn(await readOwnComments(conversation)) : [];
    const signal = AbortSignal.any([context.signal, overtaken.signal]);
    return { report: await reviewer.run(job.installation, source, { accepted, signal }), files: source.files };
  } catch (error) {
    if (overtaken.signal.aborted) return null;
    if (error instanceof UserError) return { refusal: postableMessage(error) };
    throw error;
  } finally {
    clearInterval(watch);
  }
}

/** A locked pull request refuses comments. The check run holds the whole report, so it goes on without them. */
async function publish(
  { job, log }: Context,
  result: Result,
  conversation: Conversation | null,
): Promise<CheckOutcome> {
  const { head } = job.run;
  const outcome =
    'report' in result ? reportOutcome(result.report, conversation !== null) : failedOutcome(result.refusal);
  if (conversation) {
    const posting =
      'report' in result
        ? postComments(conversation, { ...result, head, canReply: true })
        : postFailure(conversation, head, outcome);
    if ((await nullIfRefused(posting)) === null) log.warn('GitHub refused the comments');
  }
  return outcome;
}

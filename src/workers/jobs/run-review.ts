import type { Repository } from '../../github/api/client.js';
import { nullIfRefused } from '../../github/api/request-errors.js';
import { type CheckResult, failedResult, reportResult, SUPERSEDED } from '../../github/publish/check-result.js';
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
import { conversationOf, type JobContext, repositoryOf } from './job-context.js';
import { subjectKey } from '../queue/queue.js';
import { withLock } from './subject-lock.js';
import { newestRunKey } from './open-check.js';

const WATCH_MS = 500;

type Context = JobContext<ReviewJob>;
type Result = { report: Report; files: PullFile[] } | { refusal: string };

/** Takes one check run from queued to completed. A run that is no longer the newest is cancelled, and posts nothing. */
export function runReview(context: Context): Promise<string> {
  const { job, queues } = context;
  const lock = queues.key('lock', subjectKey(job, job.subject));
  return withLock(queues.redis, lock, `run-${job.run.id}`, (confirm) =>
    completeCheck(context, repositoryOf(context, confirm)),
  );
}

async function completeCheck(context: Context, repository: Repository): Promise<string> {
  const { job } = context;
  const { subject, run } = job;
  const runs = await listRunsOf(repository, subject, run.head, (await context.app.identity()).appId);
  const own = runs.find(({ id }) => id === run.id);
  if (own?.completed) return own.cancelled ? supersede(context, repository) : 'already complete';

  const revision = await currentRevision(context, repository);
  if (!revision) return supersede(context, repository);
  // GitHub shows the run that completed last, so an older one must not be cancelled after ours.
  const older = runs.filter(({ id, completed }) => !completed && id < run.id);
  for (const { id } of older) await completeRun(repository, id, SUPERSEDED);
  await startRun(repository, run.id);

  const conversation = subject.pull === null ? null : await conversationOf(context, repository, subject.pull);
  const result = await reviewWhileNewest(context, repository, revision, conversation);
  if (!result) return supersede(context, repository);
  try {
    const outcome = await publish(context, repository, result, subject.type === 'pull' ? conversation : null);
    if (!outcome) return await supersede(context, repository);
    await completeRun(repository, run.id, outcome);
    return outcome.conclusion;
  } catch (error) {
    if ('report' in result) await context.save({ ...job, report: result.report });
    throw error;
  }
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
  const look = async (): Promise<void> => {
    if (!(await isNewest(context).catch(() => true))) overtaken.abort();
  };
  const watch = setInterval(look, WATCH_MS);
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

/** Posts the comments and gives the run's outcome, or null when the run has become stale. */
async function publish(
  context: Context,
  repository: Repository,
  result: Result,
  conversation: Conversation | null,
): Promise<CheckResult | null> {
  const { head } = context.job.run;
  const isCurrent = async (): Promise<boolean> => (await currentRevision(context, repository)) !== null;
  const outcome =
    'report' in result ? reportResult(result.report, conversation !== null) : failedResult(result.refusal);
  if (!conversation) return (await isCurrent()) ? outcome : null;

  const posting =
    'report' in result
      ? postComments(conversation, { ...result, head, canReply: true }, isCurrent)
      : postFailure(conversation, head, outcome, isCurrent);
  const wasCurrent = await nullIfRefused(posting);
  // A locked pull request refuses comments. The check run holds the whole report, so it goes on without them.
  if (wasCurrent === null) context.log.warn('GitHub refused the comments');
  return wasCurrent === false ? null : outcome;
}

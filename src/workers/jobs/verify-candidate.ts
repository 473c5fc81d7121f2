import { candidateVerdict, findTarget } from '../../github/commands/candidate.js';
import { parseCommand } from '../../github/commands/parse-command.js';
import { reply, replyTo } from '../../github/commands/respond.js';
import { readOwnComments } from '../../github/publish/conversation.js';
import { openRemoteSource } from '../../github/source/remote-source.js';
import { readRevision } from '../../github/source/revision.js';
import { prose } from '../../report/markdown-text.js';
import { postableMessage } from '../../schemas/data-error.js';
import type { CandidateJob } from '../../schemas/job.js';
import { UserError } from '../../schemas/user-error.js';
import { conversationOf, type JobContext, repositoryOf } from './job-context.js';
import { subjectKey } from '../queue/queue.js';
import { withLock } from './subject-lock.js';

/** Replies with the verdict on the SQL in a `/querydoc verify` comment. The check run is left alone. */
export async function verifyCandidate(context: JobContext<CandidateJob>): Promise<string> {
  const { job, queues, reviewer, signal } = context;
  const { comment } = job;
  const command = parseCommand(comment.body);
  const sql = command?.sql;
  if (!sql) return 'no candidate';
  const subject = { type: 'pull', pull: comment.pull } as const;

  // The lock keeps a pull request with many candidates to one worker's place.
  return withLock(queues.redis, queues.key('lock', subjectKey(job, subject)), `candidate-${comment.id}`, async () => {
    const conversation = await conversationOf(context, repositoryOf(context), comment.pull);
    const own = await readOwnComments(conversation);
    if (replyTo(comment, own)) return 'already answered';

    let verdict: string;
    try {
      const revision = await readRevision(conversation, subject);
      const source = await openRemoteSource(conversation, revision, reviewer.blobs);
      const { id, file } = await findTarget(source, comment, command, own);
      // The budget goes to this file alone, so that a large pull request can't use it up before the candidate.
      const options = { candidates: { [id]: sql }, overrides: { include: [file] }, signal };
      verdict = candidateVerdict(await reviewer.run(job.installation, source, options), id, revision.head);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      verdict = `**The candidate was not run.** ${prose(postableMessage(error))}`;
    }
    await reply(conversation, comment, verdict);
    return 'answered';
  });
}

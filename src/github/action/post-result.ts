import { randomUUID } from 'node:crypto';
import type { Report } from '../../schemas/report.js';
import type { Repository } from '../api/client.js';
import { nullIfRefused } from '../api/request-errors.js';
import { retrying } from '../api/retrying.js';
import type { CheckResult } from '../publish/check-result.js';
import { completeRun, createRun, listRuns, writeRunLabel } from '../publish/check-run.js';
import { postComments, postFailure } from '../publish/post-comments.js';
import { listPullFiles } from '../source/pull-files.js';
import { inputsOf, readRevision, type Revision } from '../source/revision.js';

const WORKFLOW_LOGIN = 'github-actions[bot]';

export interface Result {
  outcome: CheckResult;
  /** Masked. Null when the change could not be reviewed. */
  report: Report | null;
}

/** `check` and `review` are false where the token may not write, as on a fork's pull request. */
export type Posted = 'stale' | { check: boolean; review: boolean };

export async function postResult(
  repository: Repository,
  revision: Revision,
  { outcome, report }: Result,
  comment: boolean,
): Promise<Posted> {
  const { subject, head } = revision;
  if (subject.type === 'pull') {
    const now = await nullIfRefused(readRevision(repository, subject));
    if (now && now.head !== head) return 'stale';
  }

  const run = await nullIfRefused(postCheck(repository, revision, outcome));
  if (subject.type !== 'pull' || !comment) return { check: run !== null, review: true };

  const user = await nullIfRefused(repository.github.users.getAuthenticated());
  const conversation = {
    ...repository,
    pull: subject.pull,
    identity: { login: user?.data.login ?? run?.login ?? WORKFLOW_LOGIN },
  };
  const post = async (): Promise<boolean> =>
    report
      ? postComments(conversation, {
          report,
          head,
          files: await listPullFiles(repository, subject.pull),
          canReply: false,
        })
      : postFailure(conversation, head, outcome);
  return { check: run !== null, review: (await nullIfRefused(post())) !== null };
}

/** The run is opened only now, since a workflow that is cancelled could not close it. */
async function postCheck(
  repository: Repository,
  revision: Revision,
  outcome: CheckResult,
): Promise<{ login: string | null }> {
  const label = writeRunLabel({ subject: revision.subject, inputs: inputsOf(revision), rerun: randomUUID() });
  const run = await retrying(async () => {
    const made = (await listRuns(repository, revision.head)).find(({ externalId }) => externalId === label);
    return made ?? createRun(repository, revision.head, label);
  });
  await completeRun(repository, run.id, outcome);
  return run;
}

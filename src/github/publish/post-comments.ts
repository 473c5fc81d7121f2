import { counted } from '../../schemas/counted.js';
import { nullIfMissing, nullIfRefused, statusOf } from '../api/request-errors.js';
import { retrying } from '../api/retrying.js';
import type { CheckResult } from './check-result.js';
import { type Conversation, markedBody, ofKind, type OwnComment, readOwnComments } from './conversation.js';
import { type InlinePlan, planInline, type Posting } from './inline-plan.js';
import { summaryBody } from './summary-body.js';

/** Asked at the last moment before posting. When it says no, nothing is posted and false is returned. */
type IsCurrent = () => Promise<boolean>;

/**
 * Brings the pull request's comments into line with a report. The summary is the body of our first review, and is
 * edited from then on. Each attempt starts from what is already posted, so nothing is posted twice.
 */
export async function postComments(
  conversation: Conversation,
  posting: Posting,
  isCurrent?: IsCurrent,
): Promise<boolean> {
  return retrying(async () => {
    const own = await readOwnComments(conversation);
    if (isCurrent && !(await isCurrent())) return false;
    const summary = ofKind('summary', own).at(-1);
    const { findings, skipped, silenced = [] } = posting.report;
    if (!summary && findings.length + skipped.length + silenced.length === 0) return true;

    const plan = planInline(conversation, posting, ofKind('finding', own));
    const body = (created: boolean): string => {
      const inline = new Set([...plan.posted, ...(created ? plan.create.map(({ problem }) => problem) : [])]);
      return summaryBody(conversation, posting, inline, summary);
    };

    if (summary) {
      const pointer = `querydoc found ${counted(plan.create.length, 'new problem')} in ${posting.head.slice(0, 7)}. Its summary above is up to date.`;
      await editSummary(conversation, summary, body(await postInline(conversation, posting.head, pointer, plan)));
    } else if (!(await postInline(conversation, posting.head, body(true), plan))) {
      await postReview(conversation, posting.head, body(false), []);
    }

    const { github, at } = conversation;
    for (const { id, body } of plan.edit) {
      await retrying(() => nullIfRefused(github.pulls.updateReviewComment({ ...at, comment_id: id, body })));
    }
    return true;
  });
}

/** An earlier summary must not pass for the verdict on a commit that could not be reviewed. */
export async function postFailure(
  conversation: Conversation,
  head: string,
  outcome: CheckResult,
  isCurrent?: IsCurrent,
): Promise<boolean> {
  const summary = ofKind('summary', await readOwnComments(conversation)).at(-1);
  if (isCurrent && !(await isCurrent())) return false;
  const text = `${outcome.summary}\n\n<sub>Tried ${head.slice(0, 7)}.</sub>`;
  const body = markedBody(conversation, { kind: 'summary', acceptable: [] }, () => text);
  if (summary) await editSummary(conversation, summary, body);
  return true;
}

/** False when nothing was posted. One misplaced comment sinks the whole review, and GitHub doesn't say which. */
async function postInline(conversation: Conversation, head: string, body: string, plan: InlinePlan): Promise<boolean> {
  if (plan.create.length === 0) return false;
  try {
    await postReview(
      conversation,
      head,
      body,
      plan.create.map(({ comment }) => comment),
    );
    return true;
  } catch (error) {
    if (statusOf(error) === 422) return false;
    throw error;
  }
}

async function postReview(
  { github, at, pull }: Conversation,
  head: string,
  body: string,
  comments: InlinePlan['create'][number]['comment'][],
): Promise<void> {
  await github.pulls.createReview({ ...at, pull_number: pull, commit_id: head, event: 'COMMENT', body, comments });
}

/** A review that can't be edited hands the summary over to a plain comment, which then wins as the later one. */
async function editSummary(
  { github, at, pull }: Conversation,
  summary: OwnComment<'summary'>,
  body: string,
): Promise<void> {
  if (summary.body === body) return;
  const edit = (): Promise<unknown> =>
    summary.place === 'review'
      ? github.pulls.updateReview({ ...at, pull_number: pull, review_id: summary.id, body })
      : github.issues.updateComment({ ...at, comment_id: summary.id, body });
  if (!(await retrying(() => nullIfMissing(edit()))))
    await github.issues.createComment({ ...at, issue_number: pull, body });
}

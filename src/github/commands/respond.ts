import type { CommandComment } from '../../schemas/job.js';
import type { Repository } from '../api/client.js';
import { nullIfMissing, nullIfRefused } from '../api/request-errors.js';
import { retrying } from '../api/retrying.js';
import { type Conversation, markedBody, ofKind, type OwnComment, readOwnComments } from '../publish/conversation.js';
import type { Marker } from '../publish/markers.js';

export const HELP = `| Command | What it does |
|---|---|
| \`/querydoc verify\` | Reviews this pull request again. |
| \`/querydoc verify [statement]\` and a fenced SQL block | Runs your SQL against the statement, and says whether it gives the same rows faster. |
| \`/querydoc accept [statement]\` | Marks a change of results as intended, until that statement changes. A protected filter needs someone other than the author. A broken query or an unverified write can't be accepted. |
| \`/querydoc help\` | Shows this list. |

In a reply to a comment on the diff, a command is about that statement. Commands need write permission.`;

/** `author_association` is no permission, so GitHub is asked. It counts teams, and calls a maintainer `write`. */
export async function mayCommand({ github, at }: Repository, username: string): Promise<boolean> {
  const answer = await nullIfMissing(github.repos.getCollaboratorPermissionLevel({ ...at, username }));
  return ['admin', 'maintain', 'write'].includes(answer?.data.permission ?? 'none');
}

/** A repeated reaction is one reaction, and a refused one doesn't stop the command. */
export async function react(
  { github, at }: Repository,
  comment: CommandComment,
  content: 'eyes' | 'confused',
): Promise<void> {
  const send = comment.inline
    ? github.reactions.createForPullRequestReviewComment
    : github.reactions.createForIssueComment;
  await retrying(() => nullIfRefused<unknown>(send({ ...at, comment_id: comment.id, content })));
}

/** Conversation comments and diff comments are numbered apart. */
export function commandId(comment: CommandComment): string {
  return `${comment.inline ? 'inline' : 'comment'}-${comment.id}`;
}

export function replyTo(comment: CommandComment, own: OwnComment[]): OwnComment<'reply'> | undefined {
  return ofKind('reply', own).find(({ marker }) => marker.to === commandId(comment));
}

/** The statement of the finding whose thread the command stands in. */
export function threadStatement(comment: CommandComment, own: OwnComment[]): string | undefined {
  return ofKind('finding', own).find(({ id }) => id === comment.inline?.thread)?.marker.statement;
}

/** Answers a command once, where it was given. */
export async function reply(
  conversation: Conversation,
  comment: CommandComment,
  text: string,
  accepted?: Extract<Marker, { kind: 'reply' }>['accepted'],
): Promise<void> {
  const { github, at, pull } = conversation;
  const body = markedBody(conversation, { kind: 'reply', to: commandId(comment), accepted }, (maxBytes) =>
    Buffer.byteLength(text) <= maxBytes
      ? text
      : `${text.slice(0, text.indexOf('\n')).slice(0, 4000)}\n\n*The rest was too long to show.*`,
  );
  await retrying(async () => {
    if (replyTo(comment, await readOwnComments(conversation))) return;
    const thread = comment.inline?.thread;
    const inThread =
      thread &&
      (await nullIfRefused(
        github.pulls.createReplyForReviewComment({ ...at, pull_number: pull, comment_id: thread, body }),
      ));
    if (!inThread) await github.issues.createComment({ ...at, issue_number: pull, body });
  });
}

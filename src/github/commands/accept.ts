import { codeSpan } from '../../report/markdown-text.js';
import type { CommandComment } from '../../schemas/job.js';
import { type Conversation, ofKind, type OwnComment, readOwnComments } from '../publish/conversation.js';
import type { Acceptable } from '../publish/markers.js';
import { readRevision } from '../source/revision.js';
import { looksLikeAName, namedBy, type SlashCommand } from './parse-command.js';
import { reply, replyTo, threadStatement } from './respond.js';

const NOTHING =
  'There is no change of results to accept here. A broken query, a failing migration or an unverified write has to be fixed.';

/** Records the acceptance in the marker of our reply, where later reviews read it. True when something was accepted. */
export async function accept(
  conversation: Conversation,
  comment: CommandComment,
  command: SlashCommand,
): Promise<boolean> {
  const own = await readOwnComments(conversation);
  const earlier = replyTo(comment, own);
  if (earlier) return Boolean(earlier.marker.accepted?.length);

  const summary = ofKind('summary', own).at(-1);
  const open = summary?.sealed ? summary.marker.acceptable : [];
  const { author } = await readRevision(conversation, { type: 'pull', pull: conversation.pull });
  const byAuthor = author?.toLowerCase() === comment.author.toLowerCase();

  const meant = meantBy(comment, command, open, own);
  // A command can wait in the queue while a push is reviewed; it must not clear what its writer never saw.
  const unseen = meant.filter(({ since }) => since > comment.received_at);
  const guarded = meant.filter((one) => one.protected && byAuthor && !unseen.includes(one));
  const accepted = meant.filter((one) => !unseen.includes(one) && !guarded.includes(one));

  const text = [
    section(
      `${codeSpan(comment.author)} marked the change of results as intended. This lapses when the statement changes.`,
      accepted,
    ),
    section('A change to a protected filter needs someone other than the author to accept it.', guarded),
    section('These changed after your comment, so they were not accepted.', unseen),
    meant.length === 0 ? section('That names no change of results. These can be accepted:', open) || NOTHING : '',
  ];
  const records = accepted.map(({ statement, hash }) => ({ statement, hash, by: comment.author, by_author: byAuthor }));
  await reply(conversation, comment, text.filter(Boolean).join('\n\n'), records);
  return accepted.length > 0;
}

function meantBy(
  comment: CommandComment,
  { words: [word = ''] }: SlashCommand,
  open: Acceptable[],
  own: OwnComment[],
): Acceptable[] {
  const inThread = threadStatement(comment, own);
  if (inThread) return open.filter(({ statement }) => statement === inThread);
  const named = namedBy(word, open);
  if (named.length > 0 || looksLikeAName(word)) return named;
  return comment.inline ? namedBy(comment.inline.path, open) : open;
}

function section(heading: string, statements: Acceptable[]): string {
  return statements.length
    ? `${heading}\n\n${statements.map(({ statement }) => `- ${codeSpan(statement)}`).join('\n')}`
    : '';
}

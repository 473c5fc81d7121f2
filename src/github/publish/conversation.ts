import type { Acceptance } from '../../review/config/review-options.js';
import type { Repository } from '../api/client.js';
import { nullIfMissing } from '../api/request-errors.js';
import { type Marker, readMarker, writeMarker } from './markers.js';
import type { Identity } from '../api/identity.js';

/** GitHub refuses 65,536 characters, and counts bytes in places. */
export const MAX_BODY_BYTES = 65_000;

/** A pull request, as a place where we write. */
export interface Conversation extends Repository {
  pull: number;
  identity: Identity;
}

interface MarkedComment {
  id: number;
  place: 'review' | 'inline' | 'conversation';
  path?: string;
  body: string;
  /** The body without its marker. */
  text: string;
  marker: Marker;
  sealed: boolean;
}

export type OwnComment<Kind = Marker['kind']> = MarkedComment & { marker: { kind: Kind } };

interface Posted {
  id: number;
  body?: string | null;
  path?: string;
  user?: { login: string; type?: string } | null;
}

/** Everything that we wrote on the pull request, oldest first within each place. */
export async function readOwnComments(conversation: Conversation): Promise<OwnComment[]> {
  const { github, at, pull, identity } = conversation;
  const page = { ...at, per_page: 100 };
  const [reviews, inline, general] = await Promise.all([
    nullIfMissing(github.paginate(github.pulls.listReviews, { ...page, pull_number: pull })),
    nullIfMissing(github.paginate(github.pulls.listReviewComments, { ...page, pull_number: pull })),
    nullIfMissing(github.paginate(github.issues.listComments, { ...page, issue_number: pull })),
  ]);

  const own = (place: OwnComment['place'], comments: Posted[] | null): OwnComment[] =>
    (comments ?? []).flatMap(({ id, body, path, user }) => {
      const read = readMarker(body ?? '', identity.key, scopeOf(conversation));
      if (!read) return [];
      const ours = identity.login ? user?.login === identity.login : read.sealed && user?.type !== 'User';
      return ours ? [{ id, place, path, body: body!, ...read }] : [];
    });
  return [...own('review', reviews), ...own('inline', inline), ...own('conversation', general)];
}

export function ofKind<Kind extends Marker['kind']>(kind: Kind, comments: OwnComment[]): OwnComment<Kind>[] {
  return comments.filter((comment) => comment.marker.kind === kind) as OwnComment<Kind>[];
}

export function acceptancesIn(comments: OwnComment[]): Acceptance[] {
  return ofKind('reply', comments)
    .flatMap(({ marker, sealed }) => (sealed ? (marker.accepted ?? []) : []))
    .map(({ statement, hash, by, by_author }) => ({
      statementId: statement,
      contentHash: hash,
      by,
      byAuthor: by_author,
    }));
}

/** A comment's body: the marker, then the text that `render` fits into the bytes left. */
export function markedBody(conversation: Conversation, marker: Marker, render: (maxBytes: number) => string): string {
  const line = writeMarker(marker, conversation.identity.key, scopeOf(conversation));
  return line + render(MAX_BODY_BYTES - Buffer.byteLength(line));
}

function scopeOf({ at, pull }: Conversation): string {
  return `${at.owner}/${at.repo}#${pull}`.toLowerCase();
}

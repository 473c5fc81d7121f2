import { type Json, nextId, type Pull, userNamed } from './model.js';
import { type Call, found, page, Refusal, type Route, valid } from './route.js';

const REACTIONS = ['+1', '-1', 'laugh', 'confused', 'heart', 'hooray', 'rocket', 'eyes'];

function checkBody(body: unknown) {
  valid(typeof body === 'string' && body.trim(), 'Body is required');
  valid(Buffer.byteLength(body) <= 65_536, 'Body is too long (maximum is 65536 characters)');
  return body;
}

export function checkPlace(
  diff: ReturnType<Pull['diff']>,
  { path, line, side = 'RIGHT', start_line, start_side, position, subject_type }: Json,
) {
  valid(position === undefined && subject_type === undefined, 'Not a field of a review comment');
  valid(['LEFT', 'RIGHT'].includes(side), 'Side is not valid');
  const { hunks = [] } = diff.find(({ filename }) => filename === path) ?? {};
  const hunkOf = (at: number, on: string) =>
    hunks.find((hunk) => {
      const [start, count] = on === 'LEFT' ? [hunk.oldStart, hunk.oldLines] : [hunk.newStart, hunk.newLines];
      return at >= start && at < start + count;
    });
  valid(hunkOf(line, side), 'Line could not be resolved');
  if (start_line === undefined) return;
  valid(start_side && start_line < line, 'Start line must precede the end line');
  valid(hunkOf(start_line, start_side) === hunkOf(line, side), 'Start line must be part of the same hunk as the line');
}

function written({ app, pull }: Call, fields: Json) {
  if (pull.locked) throw new Refusal(403, 'Unable to create comment because issue is locked');
  return { id: nextId(), user: userNamed(`${app.slug}[bot]`), reactions: [], ...fields, body: checkBody(fields.body) };
}

function byId({ repo, params }: Call, list: 'reviews' | 'inline' | 'comments') {
  return found(repo.pulls.flatMap((pull) => pull[list]).find(({ id }) => id === Number(params.at(-1))));
}

const edit = (list: 'reviews' | 'inline' | 'comments') => (call: Call) => {
  const comment = byId(call, list);
  if (comment.user.login !== `${call.app.slug}[bot]`) throw new Refusal(403, 'Not the author');
  return { body: Object.assign(comment, { body: checkBody(call.body.body) }) };
};

const react = (list: 'inline' | 'comments') => (call: Call) => {
  const { reactions } = byId(call, list);
  const { content } = call.body;
  valid(REACTIONS.includes(content), 'Content is not a reaction');
  if (reactions.includes(content)) return { body: { content } };
  reactions.push(content);
  return { status: 201, body: { content } };
};

const needs = ['pull_requests'];

export const commentRoutes: Route[] = [
  { op: 'pulls/list-reviews', at: 'GET /pulls/#/reviews', needs, answer: ({ pull, url }) => page(url, pull.reviews) },
  {
    op: 'pulls/list-review-comments',
    at: 'GET /pulls/#/comments',
    needs,
    answer: ({ pull, url }) => page(url, pull.inline),
  },
  {
    op: 'issues/list-comments',
    at: 'GET /issues/#/comments',
    needs,
    answer: ({ pull, url }) => page(url, pull.comments),
  },
  { op: 'pulls/update-review', at: 'PUT /pulls/#/reviews/(\\d+)', needs, answer: edit('reviews') },
  { op: 'pulls/update-review-comment', at: 'PATCH /pulls/comments/(\\d+)', needs, answer: edit('inline') },
  { op: 'issues/update-comment', at: 'PATCH /issues/comments/(\\d+)', needs, answer: edit('comments') },
  {
    op: 'reactions/create-for-issue-comment',
    at: 'POST /issues/comments/(\\d+)/reactions',
    needs,
    answer: react('comments'),
  },
  {
    op: 'reactions/create-for-review-comment',
    at: 'POST /pulls/comments/(\\d+)/reactions',
    needs,
    answer: react('inline'),
  },
  {
    op: 'pulls/create-review',
    at: 'POST /pulls/#/reviews',
    needs,
    answer(call) {
      const { pull, repo } = call;
      const { body, event, commit_id = pull.head.sha, comments = [] } = call.body;
      const commit = repo.commits.get(commit_id);
      valid(commit, 'Commit is not part of the pull request');
      const review = written(call, { body, commit_id, state: event === 'COMMENT' ? 'COMMENTED' : 'PENDING' });
      const diff = pull.diff(commit);
      const inline = comments.map((comment: Json) => {
        checkPlace(diff, comment);
        return written(call, { ...comment, commit_id, pull_request_review_id: review.id });
      });
      pull.reviews.push(review);
      pull.inline.push(...inline);
      return { body: review };
    },
  },
  {
    op: 'pulls/create-reply',
    at: 'POST /pulls/#/comments/(\\d+)/replies',
    needs,
    answer(call) {
      const { id, path, line, in_reply_to_id } = byId(call, 'inline');
      valid(!in_reply_to_id, 'Replies to replies are not supported');
      call.pull.inline.push(written(call, { body: call.body.body, path, line, in_reply_to_id: id }));
      return { status: 201, body: call.pull.inline.at(-1) };
    },
  },
  {
    op: 'issues/create-comment',
    at: 'POST /issues/#/comments',
    needs: ['issues', 'pull_requests'],
    answer(call) {
      call.pull.comments.push(written(call, { body: call.body.body }));
      return { status: 201, body: call.pull.comments.at(-1) };
    },
  },
];

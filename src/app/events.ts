import type { Context, Probot } from 'probot';
import { type CommandComment, type JobOrigin, mergeGroupSubject, type QuickJob } from '../schemas/job.js';

type Store = (job: QuickJob) => Promise<void>;
type Details = QuickJob extends infer Job ? (Job extends QuickJob ? Omit<Job, keyof JobOrigin> : never) : never;

interface Delivery {
  id: string;
  payload: { installation?: { id: number }; repository?: { name: string; owner: { login: string } | null } };
}

/** Turns the events that matter into jobs. Nothing here calls GitHub. */
export function listenForEvents(probot: Probot, store: Store): void {
  const enqueue = async ({ id, payload }: Delivery, details: Details | null): Promise<void> => {
    const { installation, repository } = payload;
    if (!details || !installation || !repository?.owner) return;
    await store({
      version: 1,
      delivery: id,
      installation: installation.id,
      owner: repository.owner.login,
      repo: repository.name,
      ...details,
    });
  };

  probot.on('pull_request', (event) => enqueue(event, pullChange(event.payload)));

  probot.on('merge_group.checks_requested', (event) =>
    enqueue(event, { kind: 'change', subject: mergeGroupSubject(event.payload.merge_group) }),
  );

  probot.on('check_run.rerequested', (event) => {
    const { head_sha: head, external_id, pull_requests } = event.payload.check_run;
    return enqueue(event, {
      kind: 'rerun',
      head,
      external_id: external_id ?? undefined,
      pulls: numbersOf(pull_requests),
    });
  });

  probot.on('check_suite.rerequested', (event) => {
    const { head_sha: head, pull_requests } = event.payload.check_suite;
    return enqueue(event, { kind: 'rerun', head, pulls: numbersOf(pull_requests) });
  });

  probot.on('issue_comment.created', (event) => {
    const { issue, comment } = event.payload;
    return enqueue(event, issue.pull_request ? command(comment, issue.number) : null);
  });

  probot.on('pull_request_review_comment.created', (event) => {
    const { pull_request, comment } = event.payload;
    const inline = {
      thread: comment.in_reply_to_id ?? comment.id,
      path: comment.path ?? '',
      line: comment.line ?? null,
    };
    return enqueue(event, command(comment, pull_request.number, inline));
  });
}

function pullChange(payload: Context<'pull_request'>['payload']): Details | null {
  const change = { kind: 'change', subject: { type: 'pull', pull: payload.pull_request.number } } as const;
  switch (payload.action) {
    case 'opened':
    case 'reopened':
    case 'ready_for_review':
      return change;
    case 'synchronize':
      return { ...change, replaces: payload.before ?? '' };
    case 'edited':
      return Object.keys(payload.changes ?? {}).join() === 'body' ? null : change;
    case 'labeled':
    case 'unlabeled':
      return !payload.label || /^querydoc:/i.test(payload.label.name) ? change : null;
    default:
      return null;
  }
}

function command(
  { id, body, user }: { id: number; body: string; user: { login: string; type?: string } | null },
  pull: number,
  inline?: CommandComment['inline'],
): Details | null {
  if (!user || user.type === 'Bot' || user.login.endsWith('[bot]') || !/\/querydoc/i.test(body)) return null;
  return { kind: 'command', comment: { id, pull, author: user.login, body, received_at: Date.now(), inline } };
}

function numbersOf(pulls: ({ number: number } | null)[] | undefined): number[] {
  return (pulls ?? []).flatMap((pull) => (pull ? [pull.number] : []));
}

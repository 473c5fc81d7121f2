import { createHmac, randomUUID } from 'node:crypto';
import type { Commit, Json, Pull, Repo } from './model.js';

export const WEBHOOK_SECRET = 'a secret for the tests';

export interface Webhook {
  name: string;
  /** A redelivery keeps it. */
  id: string;
  payload: Json;
}

function webhook(name: string, action: string, repo: Repo, fields: Json): Webhook {
  const repository = { name: repo.name, full_name: `${repo.owner}/${repo.name}`, owner: { login: repo.owner } };
  return {
    name,
    id: randomUUID(),
    payload: { action, repository, installation: { id: repo.installation }, ...fields },
  };
}

export function pullEvent(pull: Pull, action = 'opened', fields: Json = {}) {
  const pushed = action === 'synchronize' ? { before: pull.before, after: pull.head.sha } : {};
  return webhook('pull_request', action, pull.repo, {
    number: pull.number,
    pull_request: pull.toJSON(),
    ...pushed,
    ...fields,
  });
}

/** A conversation comment's event holds no commit. */
export function commentEvent(pull: Pull, comment: Json) {
  return comment.path
    ? webhook('pull_request_review_comment', 'created', pull.repo, { comment, pull_request: pull.toJSON() })
    : webhook('issue_comment', 'created', pull.repo, {
        comment,
        issue: { number: pull.number, pull_request: { url: '' } },
      });
}

/** As for a fork, these name no pull request. */
export function rerunEvent(repo: Repo, name: 'check_run' | 'check_suite', { head_sha, external_id }: Json) {
  return webhook(name, 'rerequested', repo, {
    [name]: { head_sha, pull_requests: [], ...(name === 'check_run' && { external_id }) },
  });
}

export function mergeGroupEvent(pull: Pull, head: Commit) {
  const base_sha = head.parents[0]!.sha;
  const head_ref = `refs/heads/gh-readonly-queue/main/pr-${pull.number}-${base_sha}`;
  return webhook('merge_group', 'checks_requested', pull.repo, {
    merge_group: { head_sha: head.sha, base_sha, head_ref },
  });
}

export function signedHeaders({ name, id }: Pick<Webhook, 'name' | 'id'>, body: string, secret = WEBHOOK_SECRET) {
  return {
    'content-type': 'application/json',
    'x-github-event': name,
    'x-github-delivery': id,
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
}

/** Gives the status of the answer. `app` is the receiver's origin. */
export async function deliver(app: string, event: Webhook, secret = WEBHOOK_SECRET) {
  const body = JSON.stringify(event.payload);
  const response = await fetch(`${app}/api/github/webhooks`, {
    method: 'POST',
    headers: signedHeaders(event, body, secret),
    body,
  });
  await response.arrayBuffer();
  return response.status;
}

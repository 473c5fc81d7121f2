import { createHash } from 'node:crypto';
import type { Subject } from '../../schemas/job.js';
import type { Repository } from '../api/client.js';

/** A pull request or a merge group, as it stands now. */
export interface Revision {
  subject: Subject;
  open: boolean;
  head: string;
  /** GitHub's snapshot of the target branch, which is not the merge base and can lag. */
  base: string;
  /** Null for a merge group, whose base is exact. */
  baseBranch: string | null;
  title: string;
  labels: string[];
  author: string | null;
  changedFiles: number | null;
}

export async function readRevision({ github, at }: Repository, subject: Subject): Promise<Revision> {
  const pull = subject.pull === null ? null : (await github.pulls.get({ ...at, pull_number: subject.pull })).data;
  const described = {
    subject,
    title: pull?.title ?? '',
    labels: pull?.labels?.map((label) => label.name) ?? [],
    author: pull?.user?.login ?? null,
  };
  if (subject.type === 'merge_group') {
    return { ...described, open: true, head: subject.head, base: subject.base, baseBranch: null, changedFiles: null };
  }
  const { state, head, base, changed_files } = pull!;
  return {
    ...described,
    open: state !== 'closed',
    head: head.sha,
    base: base.sha,
    baseBranch: base.ref,
    changedFiles: changed_files ?? null,
  };
}

/** Changes whenever the revision needs a new review. */
export function inputsOf({ subject, head, baseBranch, title, labels }: Revision): string {
  const claims = subject.type === 'pull' ? [title, labels.filter((label) => /^querydoc:/i.test(label)).sort()] : [];
  return createHash('sha256')
    .update(JSON.stringify([head, baseBranch, claims]))
    .digest('hex')
    .slice(0, 12);
}

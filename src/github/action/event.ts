import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { UserError } from '../../schemas/user-error.js';
import { mergeGroupSubject } from '../../schemas/job.js';
import type { Revision } from '../source/revision.js';

const sha = z.string().regex(/^[0-9a-f]{40,64}$/);
const EVENTS = {
  pull_request: z.object({
    pull_request: z.object({
      number: z.number(),
      title: z.string().default(''),
      labels: z.array(z.object({ name: z.string() })).default([]),
      head: z.object({ sha }),
      base: z.object({ sha, ref: z.string() }),
    }),
  }),
  merge_group: z.object({ merge_group: z.object({ head_sha: sha, base_sha: sha, head_ref: z.string().default('') }) }),
};

/** The change that the workflow run is about, as its event describes it. */
export async function readEvent({
  GITHUB_EVENT_NAME: name,
  GITHUB_EVENT_PATH: path,
}: NodeJS.ProcessEnv): Promise<Revision> {
  if (!name || !path) {
    throw new UserError(
      'GITHUB_EVENT_NAME and GITHUB_EVENT_PATH are not set.',
      'Outside GitHub Actions, use `querydoc review`.',
    );
  }
  if (name !== 'pull_request' && name !== 'merge_group') {
    const why =
      name === 'pull_request_target' ? " It runs the pull request's SQL, which must not happen beside secrets." : '';
    throw new UserError(`The querydoc Action doesn't run on ${name}.${why}`, 'Run it on pull_request or merge_group.');
  }

  const payload: unknown = await readFile(path, 'utf8')
    .then(JSON.parse)
    .catch(() => null);
  const event = EVENTS[name].safeParse(payload).data;
  if (!event)
    throw new UserError(`${path} does not hold a ${name} event.`, 'Leave GITHUB_EVENT_PATH as the runner sets it.');

  const common = { open: true, author: null, changedFiles: null };
  if ('merge_group' in event) {
    const subject = mergeGroupSubject(event.merge_group);
    return { ...common, subject, head: subject.head, base: subject.base, baseBranch: null, title: '', labels: [] };
  }
  const { number, title, labels, head, base } = event.pull_request;
  const subject = { type: 'pull', pull: number } as const;
  return {
    ...common,
    subject,
    head: head.sha,
    base: base.sha,
    baseBranch: base.ref,
    title,
    labels: labels.map((label) => label.name),
  };
}

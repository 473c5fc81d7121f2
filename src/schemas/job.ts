import { z } from 'zod';
import { reportSchema } from './report.js';

// A job names things and holds no token: a token expires, and a job may wait in Redis for days.
const originSchema = z.object({
  version: z.literal(1),
  delivery: z.string(),
  installation: z.number().int(),
  owner: z.string(),
  repo: z.string(),
});
export type JobOrigin = z.infer<typeof originSchema>;

const subjectSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('pull'), pull: z.number().int() }),
  z.object({ type: z.literal('merge_group'), pull: z.number().int().nullable(), base: z.string(), head: z.string() }),
]);
/** What a check run is about. A pull request's head is not stored, since it moves. */
export type Subject = z.infer<typeof subjectSchema>;

/** A merge group's ref ends in the pull request that it adds, as in `gh-readonly-queue/main/pr-7-<sha>`. */
export function mergeGroupSubject(group: {
  head_ref: string;
  base_sha: string;
  head_sha: string;
}): Extract<Subject, { type: 'merge_group' }> {
  const pull = Number(/\/pr-(\d+)-[^/]*$/.exec(group.head_ref)?.[1]) || null;
  return { type: 'merge_group', pull, base: group.base_sha, head: group.head_sha };
}

const commentSchema = z.object({
  id: z.number().int(),
  pull: z.number().int(),
  author: z.string(),
  body: z.string(),
  received_at: z.number(),
  inline: z
    .object({ thread: z.number().int(), path: z.string(), line: z.number().int().nullable() })
    .optional()
    .describe('For a comment on the diff. `thread` is the first comment of its thread.'),
});
export type CommandComment = z.infer<typeof commentSchema>;

const changeJobSchema = originSchema.extend({
  kind: z.literal('change'),
  subject: subjectSchema,
  rerun: z.string().optional().describe('Names a request to review again what was already reviewed.'),
  replaces: z.string().optional().describe('The head before a push.'),
  opened_on: z.array(z.string()).optional().describe('Commits on which an earlier attempt may have opened a run.'),
});
export type ChangeJob = z.infer<typeof changeJobSchema>;

const rerunJobSchema = originSchema.extend({
  kind: z.literal('rerun'),
  head: z.string(),
  external_id: z.string().optional().describe('Of the one check run to repeat. Left out for a whole suite.'),
  pulls: z.array(z.number().int()),
});
export type RerunJob = z.infer<typeof rerunJobSchema>;

const commandJobSchema = originSchema.extend({ kind: z.literal('command'), comment: commentSchema });
export type CommandJob = z.infer<typeof commandJobSchema>;

const reviewJobSchema = originSchema.extend({
  kind: z.literal('review'),
  subject: subjectSchema,
  run: z.object({ id: z.number().int(), head: z.string(), external_id: z.string() }),
  report: reportSchema.optional().describe('Masked. Kept when posting failed, so that a retry only posts.'),
});
export type ReviewJob = z.infer<typeof reviewJobSchema>;

const candidateJobSchema = originSchema.extend({ kind: z.literal('candidate'), comment: commentSchema });
export type CandidateJob = z.infer<typeof candidateJobSchema>;

const abandonJobSchema = originSchema.extend({
  kind: z.literal('abandon'),
  job: z.discriminatedUnion('kind', [reviewJobSchema, candidateJobSchema]),
});
export type AbandonJob = z.infer<typeof abandonJobSchema>;

export const jobSchema = z.discriminatedUnion('kind', [
  changeJobSchema,
  rerunJobSchema,
  commandJobSchema,
  abandonJobSchema,
  reviewJobSchema,
  candidateJobSchema,
]);
export type QueuedJob = z.infer<typeof jobSchema>;
/** Runs SQL, and may take minutes. */
export type SlowJob = ReviewJob | CandidateJob;
/** Takes a few calls to GitHub. */
export type QuickJob = Exclude<QueuedJob, SlowJob>;

export function originOf({ version, delivery, installation, owner, repo }: JobOrigin): JobOrigin {
  return { version, delivery, installation, owner, repo };
}

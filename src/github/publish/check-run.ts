import type { RestEndpointMethodTypes } from '@octokit/rest';
import type { Subject } from '../../schemas/job.js';
import type { Repository } from '../api/client.js';
import { nullIfMissing, statusOf } from '../api/request-errors.js';
import { retrying } from '../api/retrying.js';
import type { CheckResult } from './check-result.js';

const CHECK_NAME = 'querydoc';
const ANNOTATIONS_PER_REQUEST = 50;

type ListedRun = RestEndpointMethodTypes['checks']['get']['response']['data'];

export interface CheckRun {
  id: number;
  head: string;
  externalId: string;
  completed: boolean;
  cancelled: boolean;
  /** The account that GitHub credits this token's writes to. */
  login: string | null;
}

/**
 * A run's `external_id`, such as `7:3f9c01ab22de:`. It leads with the pull request, which a fork's Re-run payload
 * leaves out. `inputs` tells a repeated event from a new one, and `rerun` names a request to review the same again.
 */
interface RunLabel {
  subject: Subject;
  inputs: string;
  rerun: string;
}

export function writeRunLabel({ subject, inputs, rerun }: RunLabel): string {
  const about = subject.type === 'pull' ? subject.pull : `merge-${subject.pull ?? ''}-${subject.base}`;
  return `${about}:${inputs}:${rerun}`;
}

export function readRunLabel(externalId: string, head: string): RunLabel | null {
  const [about = '', inputs = '', ...rest] = externalId.split(':');
  const rerun = rest.join(':');
  if (/^\d+$/.test(about)) return { subject: { type: 'pull', pull: Number(about) }, inputs, rerun };
  const [, pull, base] = /^merge-(\d*)-(.+)$/.exec(about) ?? [];
  return base ? { subject: { type: 'merge_group', pull: Number(pull) || null, base, head }, inputs, rerun } : null;
}

/** Our runs on a commit, oldest first. */
export async function listRuns({ github, at }: Repository, head: string, appId?: number): Promise<CheckRun[]> {
  const query = { ...at, ref: head, check_name: CHECK_NAME, filter: 'all', per_page: 100 } as const;
  const runs = (await nullIfMissing(github.paginate(github.checks.listForRef, query))) ?? [];
  return runs
    .filter(({ name, app }) => name === CHECK_NAME && (!appId || !app?.id || app.id === appId))
    .map((run) => toCheckRun(run, head))
    .sort((a, b) => a.id - b.id);
}

/** Two pull requests can share a commit. */
export async function listRunsOf(
  repository: Repository,
  subject: Subject,
  head: string,
  appId?: number,
): Promise<CheckRun[]> {
  const about = writeRunLabel({ subject, inputs: '', rerun: '' }).slice(0, -1);
  return (await listRuns(repository, head, appId)).filter(({ externalId }) => externalId.startsWith(about));
}

/** Not safe to repeat: look with `listRuns` first. */
export async function createRun({ github, at }: Repository, head: string, externalId: string): Promise<CheckRun> {
  const { data } = await github.checks.create({
    ...at,
    name: CHECK_NAME,
    head_sha: head,
    external_id: externalId,
    status: 'queued',
  });
  return { ...toCheckRun(data, head), externalId };
}

function toCheckRun({ id, external_id, status, conclusion, app }: ListedRun, head: string): CheckRun {
  const login = app?.slug ? `${app.slug}[bot]` : null;
  return {
    id,
    head,
    externalId: external_id ?? '',
    completed: status === 'completed',
    cancelled: conclusion === 'cancelled',
    login,
  };
}

export async function startRun({ github, at }: Repository, id: number): Promise<void> {
  const started_at = new Date().toISOString();
  await retrying(() => github.checks.update({ ...at, check_run_id: id, status: 'in_progress', started_at }));
}

/** Does nothing to a run that is already complete. A run is completed even if GitHub refuses its annotations. */
export async function completeRun(repository: Repository, id: number, outcome: CheckResult): Promise<void> {
  try {
    await sendResult(repository, id, outcome);
  } catch (error) {
    if (statusOf(error) !== 422) throw error;
    await sendResult(repository, id, { ...outcome, annotations: [] });
  }
}

/** Updates append annotations, so each attempt counts those already there. */
async function sendResult({ github, at }: Repository, id: number, outcome: CheckResult): Promise<void> {
  const { conclusion, title, summary, annotations = [] } = outcome;
  const run = { ...at, check_run_id: id };
  let sent = 0;
  await retrying(async () => {
    const current = (await nullIfMissing(github.checks.get(run)))?.data;
    if (current?.status === 'completed') return;
    sent = current?.output?.annotations_count ?? sent;

    const batch = (): typeof annotations => annotations.slice(sent, sent + ANNOTATIONS_PER_REQUEST);
    for (; annotations.length - sent > ANNOTATIONS_PER_REQUEST; sent += ANNOTATIONS_PER_REQUEST) {
      await github.checks.update({ ...run, output: { title, summary, annotations: batch() } });
    }
    await github.checks.update({
      ...run,
      status: 'completed',
      conclusion,
      output: { title, summary, annotations: batch() },
    });
  });
}

import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { ChangeSource } from '../../extract/change-source.js';
import { openLocalGit } from '../../extract/git/local-git.js';
import { trustCheckout } from '../../extract/git/run-git.js';
import { maskReport } from '../../report/mask.js';
import { renderSarif } from '../../report/sarif.js';
import { problemsByWeight } from '../../report/shown-problems.js';
import { renderSummary } from '../../report/summary.js';
import type { ReviewOptions } from '../../review/config/review-options.js';
import { hasSqlToRun, review } from '../../review/review.js';
import { postableMessage } from '../../schemas/data-error.js';
import type { Report } from '../../schemas/report.js';
import { messageOf, UserError } from '../../schemas/user-error.js';
import { createClient, type Repository } from '../api/client.js';
import { failedResult, reportResult } from '../publish/check-result.js';
import { readRevision, type Revision } from '../source/revision.js';
import { fetchRange } from './deepen.js';
import { readEvent } from './event.js';
import { atCheckedOutLines } from './merged-lines.js';
import { postResult, type Result } from './post-result.js';
import {
  annotationCommands,
  MAX_STEP_SUMMARY_BYTES,
  outputLines,
  workflowCommand,
  writeOutputs,
  writeStepSummary,
} from './runner.js';

const MAX_RATE_LIMIT_WAIT_MS = 90_000;

interface ActionOptions {
  env: NodeJS.ProcessEnv;
  cwd: string;
  comment: boolean;
  sarif?: string;
  reviewOptions(source: ChangeSource & { root: string }): Promise<ReviewOptions>;
  print(line: string): void;
}

/** Gives the exit code of `querydoc review`. The step summary, outputs and exit code need no token. */
export async function runAction(options: ActionOptions): Promise<number> {
  const { env, print } = options;
  const repository = repositoryFrom(env);
  const revision = await withCurrentClaims(await readEvent(env), repository);

  let result: Result;
  try {
    const whole = await onCheckout(revision, options, review);
    for (const { detail, user_detail: output } of whole.skipped) if (output) outputLines(detail, output).forEach(print);
    const report = maskReport(whole);
    result = { report, outcome: reportResult(report, false) };
    await writeReport(report, revision, options);
  } catch (error) {
    const reason = error instanceof UserError ? postableMessage(error) : null;
    result = {
      report: null,
      outcome: failedResult(reason ?? 'querydoc failed through a fault of its own. The job log has the cause.'),
    };
    await writeStepSummary(env, result.outcome.summary);
    await writeOutputs(env, { conclusion: 'failure' });
    print(workflowCommand('error', reason ?? messageOf(error), { title: 'querydoc could not review' }));
  }

  if (!(await tryPosting(repository, revision, result, options)))
    annotationCommands(result.outcome.annotations ?? []).forEach(print);
  print(`querydoc: ${result.outcome.title}`);
  return !result.report ? 2 : result.report.conclusion === 'failure' ? 1 : 0;
}

/** Sets the output `needs-engines`, and needs none itself. A fault is left for the review to report. */
export async function tellIfEnginesNeeded(options: ActionOptions): Promise<number> {
  const isNeeded = await onCheckout(await readEvent(options.env), options, hasSqlToRun).catch(() => true);
  await writeOutputs(options.env, { 'needs-engines': String(isNeeded) });
  return 0;
}

function repositoryFrom(env: NodeJS.ProcessEnv): Repository | null {
  const { GITHUB_TOKEN: token, GITHUB_API_URL: baseUrl, GITHUB_REPOSITORY: name = '' } = env;
  const [owner, repo] = name.split('/');
  if (!token || !owner || !repo) return null;
  const github = createClient({
    baseUrl: baseUrl || 'https://api.github.com',
    token: async () => token,
    maxWaitMs: MAX_RATE_LIMIT_WAIT_MS,
  });
  return { github, at: { owner, repo } };
}

/** A re-run job gets its first event again, and a merge group's has no title, so the claims are read afresh. */
async function withCurrentClaims(revision: Revision, repository: Repository | null): Promise<Revision> {
  const now = repository && (await readRevision(repository, revision.subject).catch(() => null));
  return now ? { ...revision, title: now.title, labels: now.labels } : revision;
}

async function onCheckout<T>(
  revision: Revision,
  { cwd, env, reviewOptions }: ActionOptions,
  use: (source: ChangeSource, options: ReviewOptions) => Promise<T>,
): Promise<T> {
  // In a `container:` job the checkout belongs to another user, and actions/checkout's exception for it is lost.
  trustCheckout(cwd);
  const base = await fetchRange(cwd, revision, env);
  const source = await openLocalGit({ cwd, base, head: revision.head, title: revision.title });
  try {
    return await use({ ...source, labels: revision.labels }, await reviewOptions(source));
  } finally {
    await source.close?.();
  }
}

async function writeReport(report: Report, { head }: Revision, { env, cwd, sarif }: ActionOptions): Promise<void> {
  const reportFile = join(await mkdtemp(join(env.RUNNER_TEMP || tmpdir(), 'querydoc-')), 'report.json');
  await writeFile(reportFile, JSON.stringify(report, null, 2));
  const sarifFile = sarif && resolve(cwd, sarif);
  if (sarifFile) {
    await mkdir(dirname(sarifFile), { recursive: true });
    await writeFile(sarifFile, JSON.stringify(renderSarif(await atCheckedOutLines(report, cwd, head)), null, 2));
  }

  await writeStepSummary(
    env,
    renderSummary(report, { maskUserRows: !report.show_user_rows, maxBytes: MAX_STEP_SUMMARY_BYTES }),
  );
  const count = (severity: string): number =>
    problemsByWeight(report).filter(({ problem }) => problem.severity === severity).length;
  await writeOutputs(env, {
    conclusion: report.conclusion,
    errors: count('error'),
    warnings: count('warning'),
    notes: count('note'),
    'report-file': reportFile,
    'sarif-file': sarifFile ?? '',
  });
}

/** Whether a check run now holds the annotations. A failure to post never changes the verdict. */
async function tryPosting(
  repository: Repository | null,
  revision: Revision,
  result: Result,
  { comment, print }: ActionOptions,
): Promise<boolean> {
  try {
    const posted = repository
      ? await postResult(repository, revision, result, comment)
      : { check: false, review: false };
    if (posted === 'stale') print('The pull request has a newer head, so nothing was posted.');
    else if (!posted.review)
      print('The token may not write to this pull request, so the review is in the job summary.');
    return posted !== 'stale' && posted.check;
  } catch (error) {
    print(
      workflowCommand('warning', `The review is only in the job summary, since posting it failed: ${messageOf(error)}`),
    );
    return false;
  }
}

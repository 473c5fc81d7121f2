import { prose } from '../../report/markdown-text.js';
import { headline } from '../../report/overview.js';
import { problemsByWeight } from '../../report/shown-problems.js';
import { renderSummary } from '../../report/summary.js';
import { splitVerdict } from '../../schemas/wording.js';
import type { Report } from '../../schemas/report.js';
import { MAX_BODY_BYTES } from './conversation.js';

const MAX_ANNOTATIONS = 250;
const MAX_TITLE = 255;
/** At four bytes a character, this is under GitHub's 64 KB. */
const MAX_MESSAGE = 4000;
const LEVELS = { error: 'failure', warning: 'warning', note: 'notice' } as const;

export interface Annotation {
  path: string;
  start_line: number;
  end_line: number;
  annotation_level: (typeof LEVELS)[keyof typeof LEVELS];
  title: string;
  message: string;
}

export interface CheckResult {
  conclusion: Report['conclusion'] | 'cancelled';
  title: string;
  summary: string;
  annotations?: Annotation[];
}

export const SUPERSEDED: CheckResult = {
  conclusion: 'cancelled',
  title: 'Superseded',
  summary: 'The pull request changed or was closed before this review ended.',
};

export function reportResult(report: Report, canReply: boolean): CheckResult {
  const title = headline(report);
  return {
    conclusion: report.conclusion,
    title: title.charAt(0).toUpperCase() + title.slice(1),
    summary: renderSummary(report, { maskUserRows: !report.show_user_rows, canReply, maxBytes: MAX_BODY_BYTES }),
    annotations: annotationsFor(report),
  };
}

/** Never neutral, which a required check takes for a pass. */
export function failedResult(reason: string): CheckResult {
  const paragraphs = clip(reason, MAX_MESSAGE).split(/\n+/).map(prose);
  return {
    conclusion: 'failure',
    title: 'Could not review',
    summary: ['### querydoc could not review this change', ...paragraphs].join('\n\n'),
  };
}

/** The worst first. A removed statement has no line at the head to mark. */
function annotationsFor(report: Report): Annotation[] {
  return problemsByWeight(report)
    .filter(({ finding, problem }) => finding.change !== 'removed' && !problem.accepted_by)
    .slice(0, MAX_ANNOTATIONS)
    .map(({ finding, problem }) => ({
      path: finding.file,
      start_line: Math.max(finding.line, 1),
      end_line: Math.max(finding.end_line, finding.line, 1),
      annotation_level: LEVELS[problem.severity],
      title: clip(`${problem.code}: ${splitVerdict(problem.message)[0]}`, MAX_TITLE),
      message: clip([problem.message, problem.action].filter(Boolean).join('\n'), MAX_MESSAGE),
    }));
}

function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

import { counted } from '../schemas/counted.js';
import type { Finding, Problem } from '../schemas/finding.js';
import type { Report } from '../schemas/report.js';
import { splitVerdict } from '../schemas/wording.js';
import { accessTable } from './access.js';
import { codeSpan, details, prose } from './markdown-text.js';
import { coverage, headline, whatWasChecked } from './overview.js';
import { renderProblemComment } from './problem-comment.js';
import { renderBlocks } from './rows-markdown.js';
import { cleanFindings, foldedProblems, foldedSkipped } from './shown-problems.js';

export interface SummaryOptions {
  maskUserRows: boolean;
  canReply?: boolean;
  maxBytes?: number;
  /** Which problems are shown whole; the others get a line. All by default. */
  detailed?: (finding: Finding, problem: Problem) => boolean;
}

const MARKS = { error: '❌', warning: '⚠️', note: '💡' };
const VERDICTS = { failure: 'failed', neutral: 'needs a look', success: 'passed' };
const place = ({ file, line }: { file: string; line: number }): string => codeSpan(`${file}:${line}`);

/** As many items as fit in `bytes`, then a count of the rest. */
function fit(items: string[], bytes: number, separator = '\n'): string {
  let room = bytes - 80;
  const kept = items.filter((item) => {
    const size = Buffer.byteLength(item + separator);
    if (size <= room) room -= size;
    else return false;
    return true;
  });
  const rest = items.length - kept.length;
  return kept.join(separator) + (rest ? `\n\n*And ${rest} more, which \`querydoc review\` prints.*` : '');
}

/** The whole report as Markdown, with what was and wasn't checked. */
export function renderSummary(report: Report, options: SummaryOptions): string {
  const { maxBytes = Infinity, detailed = () => true } = options;
  const problems = foldedProblems(report);
  const lines = problems.map(({ finding, problem }) => {
    const shown = problem.code === 'unverifiable' ? problem.message : splitVerdict(problem.message)[0];
    const accepted = problem.accepted_by ? ` Marked as intended by ${codeSpan(problem.accepted_by)}.` : '';
    return `- ${MARKS[problem.severity]} ${place(finding)} ${codeSpan(problem.code)}: ${prose(shown)}${accepted}`;
  });
  const skipped = foldedSkipped(report).map(
    (item) => `- ${place(item)} ${codeSpan(item.reason)}: ${prose(item.detail)}`,
  );
  const silenced = (report.silenced ?? []).map(
    (item) => `- ${place(item)} ${codeSpan(item.code)}, by ${item.by}${item.reason ? `: ${prose(item.reason)}` : ''}`,
  );
  const clean = cleanFindings(report);
  const checked = clean.map((finding) => `- ${place(finding)}: ${prose(whatWasChecked(finding))}`);
  const top = [
    `### querydoc ${VERDICTS[report.conclusion]}: ${headline(report)}`,
    fit(lines, maxBytes * 0.25),
    renderBlocks(accessTable(report)),
    skipped.length ? `**Not checked**\n\n${fit(skipped, maxBytes * 0.15)}` : '',
  ];
  const bottom = [
    checked.length
      ? details(`${counted(checked.length, 'statement')} with no problem found`, fit(checked, maxBytes * 0.1))
      : '',
    silenced.length ? details(`${silenced.length} silenced`, fit(silenced, maxBytes * 0.05)) : '',
    fit([coverage(report), ...(report.notes ?? [])].filter(Boolean).map(prose), maxBytes * 0.05, '\n\n'),
  ];
  const whole = problems
    .filter(({ finding, problem }) => problem.code !== 'unverifiable' && detailed(finding, problem))
    .map(({ finding, problem }) => `#### ${place(finding)}\n\n${renderProblemComment(finding, problem, options)}`);
  const room = maxBytes - Buffer.byteLength([...top, ...bottom].join('\n\n'));
  return [...top, fit(whole, room, '\n\n'), ...bottom].filter(Boolean).join('\n\n');
}

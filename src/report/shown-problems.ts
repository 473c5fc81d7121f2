import type { Finding, Problem } from '../schemas/finding.js';
import { SEVERITIES } from '../schemas/problem-codes.js';
import type { Report } from '../schemas/report.js';
import { splitVerdict } from '../schemas/wording.js';

interface Shown {
  finding: Finding;
  problem: Problem;
}

/** From this many on, notes that one migration reshapes untouched statements are shown as one. */
const FEWEST_FOLDED = 3;
const MAX_LISTED = 10;

/** A broken write is also an unverified one; a reader needs to hear it once. */
export function shownProblems(finding: Finding): Problem[] {
  const isBroken = finding.problems.some(({ code, severity }) => code === 'query_fails' && severity === 'error');
  return finding.problems.filter(({ code }) => !(isBroken && code === 'write_unverified'));
}

/** Every shown problem of a report, the worst first. */
export function problemsByWeight(report: Report): Shown[] {
  return report.findings
    .flatMap((finding) => shownProblems(finding).map((problem) => ({ finding, problem })))
    .sort((a, b) => SEVERITIES.indexOf(a.problem.severity) - SEVERITIES.indexOf(b.problem.severity));
}

/** The same for a person to read: a new column may change what dozens of `SELECT *` return, which is one piece of news. */
export function foldedProblems(report: Report): Shown[] {
  const all = problemsByWeight(report);
  const reshaped = all.filter(
    ({ finding, problem }) =>
      finding.change === 'unchanged' && problem.code === 'columns_differ' && problem.severity === 'note',
  );
  const [first] = reshaped;
  if (!first || reshaped.length < FEWEST_FOLDED) return all;
  const rest = reshaped.length - MAX_LISTED;
  const problem: Problem = {
    ...first.problem,
    message: `The migration changes the columns that ${reshaped.length} untouched statements return.${rest > 0 ? ` These are the first ${MAX_LISTED}; \`--format json\` has them all.` : ''}`,
    action: 'Check the code that reads their results.',
    related: reshaped
      .slice(0, MAX_LISTED)
      .map(({ finding: { file, line }, problem: { message } }) => ({ file, line, note: splitVerdict(message)[1] })),
  };
  return all.flatMap((one) => (one === first ? { ...first, problem } : reshaped.includes(one) ? [] : one));
}

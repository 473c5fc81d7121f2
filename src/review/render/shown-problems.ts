import type { Finding, Problem } from '../../schemas/finding.js';
import { SEVERITIES } from '../../schemas/problem-codes.js';
import type { Report } from '../../schemas/report.js';

/** A broken write is also an unverified one; a reader needs to hear it once. */
export function shownProblems(finding: Finding): Problem[] {
  const isBroken = finding.problems.some(({ code, severity }) => code === 'query_fails' && severity === 'error');
  return finding.problems.filter(({ code }) => !(isBroken && code === 'write_unverified'));
}

/** Every shown problem of a report, the worst first. */
export function problemsByWeight(report: Report): { finding: Finding; problem: Problem }[] {
  return report.findings
    .flatMap((finding) => shownProblems(finding).map((problem) => ({ finding, problem })))
    .sort((a, b) => SEVERITIES.indexOf(a.problem.severity) - SEVERITIES.indexOf(b.problem.severity));
}

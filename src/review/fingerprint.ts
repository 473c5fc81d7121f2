import { createHash } from 'node:crypto';
import type { Finding, Problem } from '../schemas/finding.js';

/** The same across pushes while the statement stays the same: it leaves out timings, line numbers and positions. */
export function problemFingerprint(finding: Finding, problem: Problem): string {
  const nth = finding.problems.filter(({ code }) => code === problem.code).indexOf(problem);
  const parts = [finding.file, finding.content_hash ?? finding.statement_id, problem.code, Math.max(nth, 0)];
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 20);
}

import { createHash } from 'node:crypto';
import type { Finding, Problem } from '../schemas/finding.js';

/** An unnamed statement's id is its place in the file, which moves, so it is known by its text at the base. */
function identity(finding: Finding): string {
  const isNamed = !/:\d+$/.test(finding.statement_id);
  return isNamed ? finding.statement_id : `${finding.file} ${finding.sql_before ?? finding.content_hash}`;
}

/** The same across pushes: it leaves out timings, rows and line numbers. */
export function problemFingerprint(finding: Finding, problem: Problem): string {
  const nth = finding.problems.filter(({ code }) => code === problem.code).indexOf(problem);
  const parts = [identity(finding), problem.code, Math.max(nth, 0)];
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 20);
}

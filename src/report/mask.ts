import type { Finding } from '../schemas/finding.js';
import type { Report } from '../schemas/report.js';
import type { Cell, Rows } from '../schemas/rows.js';

const MASKED_ERROR = 'an error, whose text is masked';

/** Hides the user's own values. Equal values get equal stand-ins, so the columns that differ still show. */
export function maskRows<T extends Rows | null | undefined>(rows: T): T {
  if (rows?.origin !== 'user') return rows?.user_detail ? { ...rows, user_detail: undefined } : rows;
  const seen = new Map<string, string>();
  const mask = (cell: Cell): Cell => {
    if (cell !== null && !seen.has(cell)) seen.set(cell, `‹masked ${seen.size + 1}›`);
    return cell === null ? null : (seen.get(cell) ?? null);
  };
  return {
    ...rows,
    masked: true,
    witness: null,
    only_before: rows.only_before.map((row) => row.map(mask)),
    only_after: rows.only_after.map((row) => row.map(mask)),
    error_before: rows.error_before && MASKED_ERROR,
    error_after: rows.error_after && MASKED_ERROR,
    user_detail: undefined,
  };
}

export function maskFinding(finding: Finding): Finding {
  return {
    ...finding,
    rows: maskRows(finding.rows),
    problems: finding.problems.map((problem) => ({ ...problem, user_detail: undefined, rows: maskRows(problem.rows) })),
    attempts: finding.attempts?.map((attempt) => ({ ...attempt, rows: maskRows(attempt.rows) })),
  };
}

/** The report as it may leave the machine. */
export function maskReport(report: Report): Report {
  if (report.show_user_rows) return report;
  const skipped = report.skipped.map((item) => (item.user_detail ? { ...item, user_detail: undefined } : item));
  return { ...report, findings: report.findings.map(maskFinding), skipped };
}

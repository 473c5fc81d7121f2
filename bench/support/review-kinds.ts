import type { Report } from '../../src/schemas/report.js';

const ADVICE = ['faster_rewrite', 'missing_index'];
const CODE_OF_KIND: Record<string, string> = {
  'rows-differ': 'rows_differ',
  'write-effect-differs': 'effect_differs',
  'breaks-query': 'query_fails',
  'blocking-migration': 'blocking_migration',
  'migration-fails': 'migration_fails',
  slower: 'slower',
};

export function problemsOf(report: Report): string[] {
  return report.findings.flatMap(({ problems }) => problems.map(({ severity, code }) => `${severity} ${code}`));
}

/** Whether a report says what a case of this kind should, about `file` when one is given. */
export function matchesKind(kind: string, report: Report, file?: string): boolean {
  const findings = report.findings.filter((finding) => file === undefined || finding.file === file);
  const problems = findings.flatMap((finding) => finding.problems).filter(({ code }) => !ADVICE.includes(code));
  const isQuiet = problems.length === 0;
  if (kind in CODE_OF_KIND) return problems.some(({ code }) => code === CODE_OF_KIND[kind]);
  if (kind === 'same-rows') return isQuiet && findings.some(({ rows }) => rows?.verdict === 'same');
  if (kind === 'harmless-migration') return isQuiet && findings.some(({ migration }) => migration);
  if (kind === 'same-rows-if-tenant-consistent') {
    const compared = findings.flatMap(({ rows }) => rows ?? []);
    return compared.length > 0 && compared.every((rows) => rows.verdict === 'same' || rows.witness?.condition);
  }
  return report.findings.length + report.skipped.length === 0;
}

/** `expect` is `success`, `quiet`, `unchecked`, or codes of which any will do. Only `rows_differ` counts as a note. */
export function meetsExpectation(expect: string | string[], report: Report): boolean {
  const problems = report.findings.flatMap((finding) => finding.problems);
  const loud = problems.filter(({ severity }) => severity !== 'note');
  if (expect === 'success') return report.conclusion === 'success';
  if (expect === 'quiet') return loud.length === 0;
  if (expect === 'unchecked') return report.conclusion === 'neutral';
  return problems.some((one) => expect.includes(one.code) && (loud.includes(one) || one.code === 'rows_differ'));
}

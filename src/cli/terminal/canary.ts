import type { CanaryReport } from '../../schemas/canary.js';
import { colours } from '../../report/terminal/colours.js';
import { formatProse, formatTable } from '../../report/terminal/rows.js';

export function canaryTable({ drafts }: CanaryReport): [headings: string[], rows: string[][]] {
  const rows = drafts.map(({ id, status, comparisons, divergences, errors, inconclusive, clean, window }) =>
    [id, status, comparisons, divergences, errors, inconclusive, `${clean.comparisons} of ${window.comparisons}`].map(
      String,
    ),
  );
  return [['draft', 'status', 'compared', 'diverged', 'errors', 'inconclusive', 'clean window'], rows];
}

export function canaryRemarks({ drafts, refused, divergent_file: file }: CanaryReport): string[] {
  return [
    ...drafts.flatMap(({ id, last_error: error }) => (error ? `\`${id}\` last failed with: ${error}` : [])),
    ...refused.map(({ id, error }) => `\`${id}\` was not run. ${error}`),
    ...(file ? [`The divergent cases are in \`${file}\`, for \`querydoc replay\`.`] : []),
  ];
}

export function formatCanary(report: CanaryReport): string {
  const table = report.drafts.length > 0 ? [formatTable(...canaryTable(report))] : [];
  return [...table, ...canaryRemarks(report).map((line) => colours.yellow(formatProse(line)))].join('\n');
}

import type { Report } from '../../schemas/report.js';
import type { Flags } from '../options/command.js';
import { print, printJson } from '../terminal/output.js';

/** Prints a report in the chosen format and gives the exit code. */
export async function printReport(report: Report, format: Flags['format']): Promise<number> {
  if (format === 'json') printJson(report);
  else if (format === 'sarif') printJson((await import('../../report/sarif.js')).renderSarif(report));
  else if (format === 'text') print((await import('../../report/terminal/report.js')).formatReport(report));
  else {
    // Markdown is made to be posted, so it masks the user's rows as a comment does.
    const { renderSummary } = await import('../../report/summary.js');
    print(renderSummary(report, { maskUserRows: !report.show_user_rows }));
  }
  return report.conclusion === 'failure' ? 1 : 0;
}

import { UserError } from '../../schemas/user-error.js';
import type { Verification } from '../../verify/verify-pair.js';
import type { Command, Flags } from '../options/command.js';
import { JDBC_FLAGS } from '../options/jdbc-flags.js';
import { print, printJson } from '../terminal/output.js';

const EXIT_CODES = { same: 0, different: 1, unverifiable: 2 };

async function show(result: Verification, format: Flags['format'], maskUserRows: boolean): Promise<void> {
  if (format === 'json') return printJson(result);
  const { rows, timing, plan_change: planChange } = result;
  const { formatProse, formatRows, formatTiming, rowsVerdict } = await import('../../report/terminal/rows.js');
  if (format === 'text') {
    return print(
      [formatRows(rows), timing && formatTiming(timing), planChange && formatProse(planChange)]
        .filter(Boolean)
        .join('\n'),
    );
  }
  const { renderRows } = await import('../../report/rows-markdown.js');
  const { codeBlock, details, prose } = await import('../../report/markdown-text.js');
  const { describeTiming } = await import('../../schemas/wording.js');
  const parts = [
    `**${rowsVerdict(rows)}** ${prose(rows.witness?.condition ?? '')}`.trim(),
    renderRows(rows, { maskUserRows }),
    timing && prose(`Timing: ${describeTiming(timing)}. ${planChange ?? ''}`.trim()),
    rows.witness?.sql && details('The data as SQL', codeBlock(rows.witness.sql, 'sql')),
  ];
  print(parts.filter(Boolean).join('\n\n'));
}

export const command: Command = {
  usage: 'verify <before> <after>',
  summary: 'Compare two SQL files: rows, then time',
  sharedFlags: true,
  flags: JDBC_FLAGS,
  async run([beforePath = '', afterPath = ''], flags) {
    if (flags.format === 'sarif')
      throw new UserError('verify has no SARIF form.', 'Use --format text, markdown or json.');
    const { readStatementFile } = await import('../options/read-file.js');
    const pair = { before: await readStatementFile(beforePath), after: await readStatementFile(afterPath) };
    const { verifyInWorkspace } = await import('../run/verify-in-workspace.js');
    const { loadConfig } = await import('../options/settings.js');
    const result = await verifyInWorkspace(pair, flags);
    await show(result, flags.format, !(await loadConfig(flags)).show_user_rows);
    return EXIT_CODES[result.rows.verdict];
  },
};

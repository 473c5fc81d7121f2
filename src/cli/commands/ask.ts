import { writeFile } from 'node:fs/promises';
import type { Answer } from '../../schemas/answer.js';
import { UserError } from '../../schemas/user-error.js';
import type { Command, Flags } from '../options/command.js';
import { print, printJson, progress } from '../terminal/output.js';
import { printable } from '../../report/terminal/printable.js';

async function show(answer: Answer, format: Flags['format']): Promise<void> {
  if (format === 'json') return printJson(answer);
  const { verdict, reason, sql, columns, rows, truncated, origin } = answer;
  if (sql === null) return print(printable(`${verdict === 'REFUSED' ? 'Refused' : 'Out of attempts'}. ${reason}`));
  const { counted } = await import('../../schemas/counted.js');
  const footer = `${counted(rows.length, 'row')}${truncated ? '; there are more, and --max-rows raises the limit' : ''}.`;
  const caveat = origin === 'generated' ? ' The data is generated: give --data or --source-url for a real answer.' : '';
  const { codeBlock, table } = await import('../../report/markdown-text.js');
  const { formatTable } = await import('../../report/terminal/rows.js');
  const parts =
    format === 'markdown'
      ? [codeBlock(sql, 'sql'), table(columns, rows)]
      : [printable(sql), formatTable(columns, rows)];
  print([...parts, footer + caveat].join('\n\n'));
}

export const command: Command = {
  usage: 'ask <question...>',
  summary: 'Turn a question into checked, read-only SQL (needs a model)',
  sharedFlags: true,
  flags: [
    { flag: '--max-rows <n>', description: 'the most rows to return (default: 1000)', number: true },
    { flag: '--trace <file>', description: 'write each step as JSON lines' },
  ],
  async run(words, flags) {
    const { ask, requireModel } = await import('../../tools/ask/ask.js');
    const { askRequestSchema } = await import('../../schemas/answer.js');
    const request = askRequestSchema.safeParse({ question: words.join(' ') });
    if (!request.success) throw new UserError('The question must have 1 to 4,000 characters.');
    const model = requireModel();
    const { withSourceOrWorkspace } = await import('../run/workspace.js');
    return withSourceOrWorkspace(flags, async ({ testbed, config }) => {
      if (testbed.catalog.tables.length === 0)
        throw new UserError('There are no tables to ask about.', 'Give --schema or --source-url.');
      progress('Asking the model');
      const maxRows = flags.maxRows === undefined ? undefined : Math.floor(Number(flags.maxRows));
      const answer = await ask(testbed, request.data.question, { model, maxRows, showUserRows: config.show_user_rows });
      await show(answer, flags.format);
      if (typeof flags.trace === 'string')
        await writeFile(flags.trace, answer.trace.map((event) => `${JSON.stringify(event)}\n`).join(''));
      return answer.verdict === 'ANSWERED' ? 0 : 1;
    });
  },
};

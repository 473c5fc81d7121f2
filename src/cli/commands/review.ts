import type { Command } from '../options/command.js';
import { COMMAND_FLAGS } from '../options/command-flags.js';

export const command: Command = {
  usage: 'review',
  summary: 'Review the SQL in a git range, from its merge base',
  sharedFlags: true,
  flags: [
    { flag: '--base <ref>', description: 'what the change merges into (default: the default branch)' },
    { flag: '--head <ref>', description: 'the change (default: the working tree)' },
    { flag: '--title <text>', description: "the change's title; `perf:` or `refactor:` claims that results are kept" },
    ...COMMAND_FLAGS,
  ],
  async run(_args, flags) {
    const [{ reviewRange }, { printReport }] = await Promise.all([
      import('../run/review-flags.js'),
      import('../run/print-report.js'),
    ]);
    return printReport(await reviewRange(process.cwd(), flags), flags.format);
  },
};

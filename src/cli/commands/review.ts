import type { Command } from '../command.js';

export const command: Command = {
  usage: 'review',
  summary: 'Review the SQL in a git range, from its merge base',
  sharedFlags: true,
  flags: [
    { flag: '--base <ref>', description: 'what the change merges into (default: the default branch)' },
    { flag: '--head <ref>', description: 'the change (default: the working tree)' },
    { flag: '--title <text>', description: "the change's title; `perf:` or `refactor:` claims that results are kept" },
  ],
  async run(_args, flags) {
    const [{ openLocalGit }, { review }, { rangeOptions }, { printReport }] = await Promise.all([
      import('../../extract/local-git.js'),
      import('../../review/review.js'),
      import('../review-flags.js'),
      import('../print-report.js'),
    ]);
    const { base, head, title } = flags as Record<string, string | undefined>;
    const source = await openLocalGit({ cwd: process.cwd(), base, head, title });
    try {
      return await printReport(await review(source, await rangeOptions(flags, source)), flags.format);
    } finally {
      await source.close?.();
    }
  },
};

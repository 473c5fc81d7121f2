import type { Command } from '../options/command.js';
import { COMMAND_FLAGS } from '../options/command-flags.js';

export const command: Command = {
  usage: 'action',
  summary: 'Review the pull request of a GitHub Actions run, and post the result',
  sharedFlags: true,
  flags: [
    { flag: '--sarif <file>', description: 'also write the report as SARIF' },
    { flag: '--no-comment', description: 'post no review; the check run, summary and exit code stay' },
    { flag: '--needs-engines', description: 'only set the output `needs-engines`: whether there is SQL to run' },
    ...COMMAND_FLAGS,
  ],
  async run(_args, flags) {
    const { runAction, tellIfEnginesNeeded } = await import('../../github/action/run-action.js');
    const { rangeOptions } = await import('../run/review-flags.js');
    const { print } = await import('../terminal/output.js');
    const { printable } = await import('../../report/terminal/printable.js');
    return (flags.needsEngines ? tellIfEnginesNeeded : runAction)({
      env: process.env,
      cwd: process.cwd(),
      comment: flags.comment !== false,
      sarif: flags.sarif as string | undefined,
      reviewOptions: async (source) => ({ ...(await rangeOptions(flags, source)), onProgress: undefined }),
      print: (line) => print(printable(line)),
    });
  },
};

import type { Command } from '../options/command.js';

export const command: Command = {
  usage: 'init',
  summary: 'Write .querydoc.yml and a GitHub workflow from what is detected',
  sharedFlags: true,
  flags: [
    { flag: '--force', description: 'overwrite files that exist' },
    { flag: '--action <owner/repo@ref>', description: 'where the workflow gets the querydoc Action' },
  ],
  async run(_args, flags) {
    const [{ initialise }, { print, printJson }, { printable }] = await Promise.all([
      import('../setup/initialise.js'),
      import('../terminal/output.js'),
      import('../../report/terminal/printable.js'),
    ]);
    const { written, kept, notes } = await initialise(flags);
    const lines = [
      ...written.map((file) => `Wrote ${file}.`),
      ...kept.map((file) => `Kept ${file}, which exists already. --force overwrites it.`),
      ...notes,
    ];
    if (flags.format === 'json') printJson({ schema_version: 1, written, kept, notes });
    else print(printable(lines.join('\n')));
    return 0;
  },
};

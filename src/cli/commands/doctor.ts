import { UserError } from '../../schemas/user-error.js';
import type { Command } from '../options/command.js';

export const command: Command = {
  usage: 'doctor',
  summary: 'Show which schemas were found, what built, and how many queries can run',
  sharedFlags: true,
  async run(_args, flags) {
    if (flags.format === 'sarif') throw new UserError('doctor has no SARIF form.', 'Use --format text or json.');
    const [{ diagnose }, { formatDiagnosis }, { print, printJson }] = await Promise.all([
      import('../setup/diagnose.js'),
      import('../setup/format-diagnosis.js'),
      import('../terminal/output.js'),
    ]);
    const diagnosis = await diagnose(flags);
    if (flags.format === 'json') printJson(diagnosis);
    else print(formatDiagnosis(diagnosis));
    return diagnosis.problems.some(({ severity }) => severity === 'error') ? 1 : 0;
  },
};

import type { Commands } from '../../record/commands/checkout.js';
import { UserError } from '../../schemas/user-error.js';
import type { Flags, OwnFlag } from './command.js';

/** The flags that run the repository's code, or hand over what it made. No config key or variable stands for them. */
export const COMMAND_FLAGS: OwnFlag[] = [
  { flag: '--setup <command>', description: 'prepares each of the two checkouts, such as `npm ci`' },
  { flag: '--migrate <command>', description: "brings the database at DATABASE_URL up to a checkout's schema" },
  { flag: '--run <command>', description: 'exercises the application against DATABASE_URL, such as `npm test`' },
  { flag: '--compile <command>', description: "writes dbt's target/manifest.json, such as `dbt compile`" },
  { flag: '--manifest <file>', description: "dbt's manifest.json of the head, in place of --compile" },
  { flag: '--base-manifest <file>', description: 'and that of the base' },
  { flag: '--command-timeout <seconds>', description: 'time for each command (default: 900)', number: true },
];

/** `folder` is where they run, from the top of the repository. */
export function commandsOf(flags: Flags, folder: string | undefined): Commands | undefined {
  const given = (name: string): string | undefined => String(flags[name] ?? '').trim() || undefined;
  const work = { migrate: given('migrate'), run: given('run'), compile: given('compile') };
  const [setup, timeoutSeconds] = [given('setup'), flags.commandTimeout as number | undefined];
  if (timeoutSeconds === 0)
    throw new UserError('--command-timeout must be more than zero.', 'A command always runs under a time limit.');
  if (Object.values(work).some(Boolean)) return { ...work, setup, folder, timeoutSeconds };
  if (setup)
    throw new UserError('--setup only prepares a checkout for another command.', 'Add --migrate, --run or --compile.');
  return undefined;
}

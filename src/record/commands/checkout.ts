import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PrivateText } from '../../schemas/private-text.js';
import { endWithUs } from '../../clone-provisioning/engines/resources/end-with-us.js';
import type { FileTree } from '../../extract/change-source.js';
import { UserError } from '../../schemas/user-error.js';
import { runCommand, type CommandOptions, type CommandResult } from './run-command.js';

/** The caller's shell commands. They come from flags or the Action's inputs, never from the repository. */
export interface Commands {
  setup?: string;
  migrate?: string;
  run?: string;
  compile?: string;
  /** Where they run, from the top of the repository. */
  folder?: string;
  /** The limit for each. */
  timeoutSeconds?: number;
}

/** A revision's files in a temporary folder. */
export interface Checkout {
  /** The top of the repository. */
  root: string;
  run(command: string, env?: CommandOptions['env']): Promise<CommandResult>;
}

/** Lends a private copy of a revision, without `.git` or any ignored file, and always deletes it. */
export async function withCheckout<T>(
  tree: FileTree,
  { folder = '.', timeoutSeconds, signal }: Commands & Pick<CommandOptions, 'signal'>,
  use: (checkout: Checkout) => Promise<T>,
): Promise<T> {
  if (!tree.copyTo) throw new UserError('Commands are run only on a local git repository.');
  const parent = await realpath(await mkdtemp(join(tmpdir(), 'querydoc-checkout-')));
  const release = endWithUs({ folder: parent });
  try {
    const root = join(parent, 'repository');
    await mkdir(root);
    await tree.copyTo(root);
    const cwd = join(root, folder);
    await mkdir(cwd, { recursive: true });
    const run: Checkout['run'] = async (command, env) => {
      const result = await runCommand(command, cwd, { env, timeoutSeconds, signal });
      return { ...result, output: result.output.replaceAll(`${root}/`, '') };
    };
    return await use({ root, run });
  } finally {
    // A command may leave files that can't be deleted, such as a container's. They are no reason to lose the review.
    await rm(parent, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
    release();
  }
}

/** Its message may be posted. The end of the command's output may quote rows or secrets, so it is kept apart. */
export class CommandFailed extends UserError {
  readonly output: PrivateText;

  constructor(flag: string, revision: string, { failure, output }: CommandResult) {
    super(`\`${flag}\` ${failure} on the ${revision}.`);
    this.output = new PrivateText(output);
  }
}

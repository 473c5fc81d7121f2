#!/usr/bin/env node
import { messageOf, UserError } from '../schemas/user-error.js';
import { withoutPasswords } from './options/passwords.js';
import { startTalking } from './terminal/output.js';
import { printable } from '../report/terminal/printable.js';
import { runProgram } from './program.js';

function report(error: unknown): number {
  const isDebug = Boolean(process.env.QUERYDOC_DEBUG) && error instanceof Error;
  const hint = error instanceof UserError || isDebug ? '' : '\nSet QUERYDOC_DEBUG=1 to see where this came from.';
  process.stderr.write(
    `querydoc: ${printable(withoutPasswords(isDebug ? (error.stack ?? '') : messageOf(error)))}${hint}\n`,
  );
  return 2;
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => void (error.code !== 'EPIPE' && report(error)));
// Node's own exit code for a crash is 1, which would read as a verdict.
process.on('uncaughtException', (error) => process.exit(report(error)));

startTalking();
process.exitCode = await runProgram(process.argv.slice(2)).catch(report);

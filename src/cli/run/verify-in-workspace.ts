import { settingsOf, type Pair } from '../../verify/run/pair.js';
import { verifyPair, type Verification } from '../../verify/verify-pair.js';
import type { Flags } from '../options/command.js';
import { progress } from '../terminal/output.js';
import { requireSchema, withWorkspace } from './workspace.js';

export function verifyInWorkspace(pair: Pair, flags: Flags): Promise<Verification> {
  return withWorkspace(flags, ({ testbed, config }) => {
    requireSchema(testbed, [pair.before.sql, pair.after.sql]);
    const deadline = flags.budget === undefined ? undefined : Date.now() + flags.budget * 1000;
    return verifyPair(testbed, pair, {
      ...settingsOf(config),
      deadline,
      protectedColumns: config.protected_columns,
      onProgress: progress,
    });
  });
}

import type { Testbed } from '../clone-provisioning/testbed.js';
import type { Rows, Timing } from '../schemas/rows.js';
import { compareStatements } from './compare.js';
import { measurePair } from './timing/measure.js';
import type { CompareOptions, Pair } from './run/pair.js';

export interface Verification {
  schema_version: 1;
  rows: Rows;
  timing: Timing | null;
  plan_change: string | null;
}

/** Rows, then time. A pair that can't run is not timed. */
export async function verifyPair(
  testbed: Testbed,
  pair: Pair,
  options: CompareOptions & { onProgress?: (message: string) => void } = {},
): Promise<Verification> {
  options.onProgress?.('Comparing rows');
  const rows = await compareStatements(testbed, pair, options);
  options.onProgress?.('Timing');
  const cannotRun = rows.reason === 'error' || rows.reason === 'timeout';
  const measured = cannotRun ? null : await measurePair(testbed, pair, { deadline: options.deadline });
  return { schema_version: 1, rows, timing: measured?.timing ?? null, plan_change: measured?.planChange ?? null };
}

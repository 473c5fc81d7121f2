import type { Skipped } from '../../schemas/report.js';
import type { Result } from '../comparison/check.js';
import type { Comparison } from '../comparison/comparison.js';

export const GONE = 'It is gone, and what that does to other statements was not compared.';

/** Whether it is said already what became of the statement. */
function isAccountedFor({ covered, skipped, problems }: Required<Result>): boolean {
  const isNamed = problems.some(
    ({ code, severity }) =>
      severity === 'error' || ['unverifiable', 'write_unverified', 'migration_edited'].includes(code),
  );
  return covered || skipped.length > 0 || isNamed;
}

/**
 * Names each changed statement whose effect no check looked at, so that `success` has to be earned. A query that is
 * only removed has no effect left to look at.
 */
export function notCompared(results: [Comparison, Required<Result>][]): Skipped[] {
  return results.flatMap(([comparison, result]) => {
    const { place, change, script } = comparison;
    const needsCheck = change !== 'unchanged' && (change !== 'removed' || script !== undefined);
    const isUnreached = script?.step?.outcome === 'not_reached';
    if (!needsCheck || isUnreached || isAccountedFor(result)) return [];
    const detail =
      change === 'removed' ? GONE : 'What it does to other statements, or does differently now, was not compared.';
    return { file: place.file, line: place.line, reason: 'not_compared', detail };
  });
}

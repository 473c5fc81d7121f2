import type { ChangeSource } from '../../extract/change-source.js';
import type { Problem } from '../../schemas/finding.js';
import { RESULT_CODES } from '../../schemas/problem-codes.js';
import type { Rows } from '../../schemas/rows.js';

const KEEPS_RESULTS = /^\s*(perf|refactor)(\([^)]*\))?!?:/i;

export function claimsSameRows({ title, labels }: ChangeSource): boolean {
  return KEEPS_RESULTS.test(title) || labels.some((label) => label.toLowerCase() === 'querydoc:same-rows');
}

/** A change of results is often the point of a change. It is a fault only when the change says there is none. */
export function heldToClaim(problem: Problem, rows: Rows | null): Problem {
  if (problem.code === 'unverifiable') return { ...problem, severity: 'warning' };
  if (problem.code === 'race' || problem.code === 'locking_changed')
    return problem.severity === 'note' ? problem : { ...problem, severity: 'error' };
  if (!RESULT_CODES.includes(problem.code)) return problem;
  // Production may not have the setting that it takes.
  if (rows?.needs_setting && problem.code !== 'columns_differ') return { ...problem, severity: 'warning' };
  return {
    ...problem,
    severity: 'error',
    action: 'The change claims to keep results: restore them, or drop the claim.',
  };
}

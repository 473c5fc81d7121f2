export const SEVERITIES = ['error', 'warning', 'note'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Each code with its default severity. Each has a section in docs/problems.md. */
export const DEFAULT_SEVERITY = {
  query_fails: 'error',
  migration_fails: 'error',
  routine_fails: 'error',
  write_unverified: 'error',
  protected_filter_changed: 'error',
  access_widened: 'warning',
  access_lost: 'warning',
  test_fails: 'error',
  rows_differ: 'note',
  columns_differ: 'note',
  effect_differs: 'warning',
  unbounded_write: 'warning',
  locking_changed: 'warning',
  race: 'warning',
  blocking_migration: 'warning',
  data_loss: 'warning',
  schema_lost: 'warning',
  migration_edited: 'warning',
  down_incomplete: 'warning',
  migration_out_of_order: 'warning',
  schema_drift: 'warning',
  version_mismatch: 'warning',
  deploy_order: 'warning',
  slower: 'warning',
  n_plus_one: 'warning',
  unverifiable: 'note',
  faster_rewrite: 'note',
  missing_index: 'note',
} as const satisfies Record<string, Severity>;

export type ProblemCode = keyof typeof DEFAULT_SEVERITY;
export const PROBLEM_CODES = Object.keys(DEFAULT_SEVERITY) as [ProblemCode, ...ProblemCode[]];

/** The codes that say a statement now gives other results. */
export const RESULT_CODES: readonly ProblemCode[] = ['rows_differ', 'columns_differ', 'effect_differs'];

/** Whether a person can mark it as intended. */
export function isAcceptable(code: ProblemCode): boolean {
  return (
    RESULT_CODES.includes(code) ||
    ['protected_filter_changed', 'access_widened', 'access_lost', 'locking_changed', 'race'].includes(code)
  );
}

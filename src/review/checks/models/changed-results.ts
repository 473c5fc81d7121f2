import type { CheckContext } from '../../comparison/check.js';
import type { Comparison } from '../../comparison/comparison.js';

/** Whether a model may now hold something else. If not, nothing that reads it can have changed. */
export function mayHaveChanged(comparison: Comparison, { resultOf }: CheckContext): boolean {
  const { evidence, problems } = resultOf(comparison);
  return problems.length > 0 || evidence.rows?.verdict !== 'same';
}

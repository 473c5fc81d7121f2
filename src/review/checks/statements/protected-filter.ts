import { problem } from '../../../schemas/new-problem.js';
import { findProtectedLeak } from '../../../verify/protected-filter.js';
import type { SingleCheck } from '../../comparison/check.js';
import { isPlanned } from '../../comparison/comparison.js';
import { mayDiffer, onOneSchema } from './one-schema.js';

/** A protected filter is looked at even when the budget is spent. */
const LEAST_MS = 5000;

/** A filter on a protected column was removed or widened. */
export const protectedFilter: SingleCheck = {
  doing: 'Checking the protected filters of',
  stage: 'correctness',
  appliesTo: (comparison, { config }) =>
    mayDiffer(comparison) && isPlanned(comparison.before) && Boolean(config.protected_columns?.length),
  async run(comparison, context) {
    const both = await onOneSchema(comparison, context);
    if (!both) return {};
    const leak = await findProtectedLeak(both.testbed, both.pair, context.config.protected_columns ?? [], {
      deadline: Math.max(context.deadline ?? 0, Date.now() + LEAST_MS),
      trials: comparison.trials,
      afterCatalog: comparison.after?.testbed.catalog,
    });
    if (!leak) return {};
    const advice = {
      action: 'Restore the filter.',
      related: comparison.cause?.pointAt(comparison.cause.meaning ?? ''),
    };
    return {
      problems: [problem('protected_filter_changed', leak.message, { rows: leak.rows ?? undefined, ...advice })],
    };
  },
};

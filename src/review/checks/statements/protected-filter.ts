import { problem } from '../../../schemas/new-problem.js';
import { type ProtectedLeak, findProtectedLeak } from '../../../verify/protected-filter.js';
import type { SingleCheck } from '../../comparison/check.js';
import { type Side, isPlanned } from '../../comparison/comparison.js';
import { mayDiffer, onOneSchema } from './one-schema.js';
import { inferTenantKeys } from './tenant-keys.js';

const IF_INFERRED =
  'It looks like a tenant or owner key. Restore the filter, or confirm that the caller may reach those rows.';

/** A filter on a protected column, or on an inferred tenant or owner key, was removed or widened. */
export const protectedFilter: SingleCheck = {
  doing: 'Checking the protected filters of',
  stage: 'correctness',
  leastMs: 5000,
  appliesTo: (comparison) => mayDiffer(comparison) && isPlanned(comparison.before),
  async run(comparison, context) {
    const leakOf = async (columns: string[], isInferred: boolean): Promise<ProtectedLeak | null> => {
      const both = columns.length > 0 && (await onOneSchema(comparison, context));
      if (!both) return null;
      const { trials, after } = comparison;
      const options = { deadline: context.deadline ?? 0, trials, afterCatalog: after?.testbed.catalog, isInferred };
      return findProtectedLeak(both.testbed, both.pair, columns, options);
    };
    const configured = await leakOf(context.config.protected_columns ?? [], false);
    const { rows } = context.resultOf(comparison).evidence;
    const mayLeak = rows?.verdict !== 'same' || rows.cut_short;
    const leak =
      configured ?? (mayLeak ? await leakOf(await inferTenantKeys(comparison.before as Side, context), true) : null);
    if (!leak) return {};
    const found = problem('protected_filter_changed', leak.message, {
      rows: leak.rows ?? undefined,
      action: configured ? 'Restore the filter.' : IF_INFERRED,
      related: comparison.cause?.pointAt(comparison.cause.meaning ?? ''),
    });
    return { problems: [configured ? found : { ...found, severity: 'warning' }] };
  },
};

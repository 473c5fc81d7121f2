import { SqlError } from '../../../clone-provisioning/engine.js';
import { diffByKey } from '../../../verify/diff/by-key.js';
import type { SingleCheck } from '../../comparison/check.js';
import { isPlanned } from '../../comparison/comparison.js';

/** Counts what a change does to a model's rows, where the project has rows. */
export const modelDiff: SingleCheck = {
  doing: 'Counting the changed rows of',
  stage: 'correctness',
  appliesTo: ({ model, before, after }) =>
    Boolean(model) && isPlanned(before) && isPlanned(after) && after.testbed.hasUserData,
  async run(comparison, { resultOf }) {
    const { model, before, after } = comparison;
    const { verdict, kind, origin } = resultOf(comparison).evidence.rows ?? {};
    if (!before || !after || verdict !== 'different' || kind !== 'rows' || origin !== 'user') return {};
    const diff = await after.testbed
      .withRows({ size: 'small' }, (clone) =>
        diffByKey(clone, before.statement.sql, after.statement.sql, model?.keys ?? []),
      )
      .catch((error: unknown) => (error instanceof SqlError ? null : Promise.reject(error as Error)));
    return diff ? { evidence: { diff } } : {};
  },
};

import { findSideLosses, mayLoseAside } from '../../../migrations/side-losses/find-side-losses.js';
import { type JointCheck, skip } from '../../comparison/check.js';
import { deployOf, isObserved, stepOf } from './observed-steps.js';

/** A write that also loses what it does not name: rows behind triggers and cascades, and values that become NULL. */
export const sideLosses: JointCheck = {
  doing: 'Looking for data that is lost in',
  stage: 'correctness',
  appliesTo: (comparison, { base, head }) =>
    isObserved(comparison) &&
    stepOf(comparison).outcome === 'ran' &&
    mayLoseAside(stepOf(comparison), base.catalog, head.catalog),
  async runAll(comparisons, context) {
    const { carried, observation } = deployOf(context);
    const deadline = context.deadline ?? 0;
    const problems = await findSideLosses({
      ...{ base: context.base, head: context.head.catalog, carried: carried ?? [], deadline },
      copied: observation.values.copied,
      platformSchemas: context.project?.platformSchemas ?? [],
    });
    const unsearched = carried
      ? Date.now() >= deadline && skip('budget', 'The search for data that it loses did not finish.')
      : observation.passed &&
        skip('not_searched', "No lost data was searched for: the migration can't run in one transaction.");
    return comparisons.map((comparison) => {
      const found = problems.get(stepOf(comparison));
      return { comparison, result: found ? { evidence: { rows: found.rows }, problems: [found] } : unsearched || {} };
    });
  },
};

import type { JointCheck } from '../../comparison/check.js';

/** Compares what each role can read, write and call before and after a change of schema. */
export const whoCanReach: JointCheck = {
  doing: 'Trying each role on',
  stage: 'correctness',
  leastMs: 5000,
  appliesTo: ({ script }, { head }) => script !== undefined && head.catalog.access !== undefined,
  runAll: async (comparisons, context) => (await import('./judge-access.js')).judgeAccess(comparisons, context),
};

import type { SingleCheck } from '../../comparison/check.js';

/** What was found while a project's files were read: what its tool would refuse, and where its descriptions drift. */
export const readProblems: SingleCheck = {
  doing: 'Reading',
  appliesTo: ({ script }) => script?.problems !== undefined,
  run: ({ script }) => ({ problems: script?.problems }),
};

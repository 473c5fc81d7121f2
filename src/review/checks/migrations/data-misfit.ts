import { problem } from '../../../schemas/new-problem.js';
import type { JointCheck } from '../../comparison/check.js';
import { likelyCause } from '../../comparison/script-comparison.js';

/** The user's data fitted the schema, and does not fit it as it is written now. */
export const dataMisfit: JointCheck = {
  doing: 'Loading',
  appliesTo: ({ script }, { misfit }) => script !== undefined && misfit !== undefined,
  runAll(comparisons, { misfit, base }) {
    const evidence = misfit?.reveal() ?? '';
    const comparison = likelyCause(comparisons, { sql: '', evidence }, base.catalog);
    const found = problem('migration_fails', 'Your data fitted the old schema, and does not fit this one.', {
      user_detail: evidence,
      action: 'Keep a schema that holds those rows, or convert them first and bring `data` up to date.',
    });
    const notes = ['Since your data does not fit the new schema, statements ran on generated rows.'];
    return comparison ? [{ comparison, result: { problems: [found], notes } }] : [];
  },
};

import { problem } from '../../../schemas/new-problem.js';
import { sentence } from '../../../schemas/wording.js';
import { compareColumns } from '../../../verify/statement/columns.js';
import type { SingleCheck } from '../../comparison/check.js';
import { isPlanned } from '../../comparison/comparison.js';

/** The two sides return columns that differ in number, name or type. */
export const columnsDiffer: SingleCheck = {
  doing: 'Describing',
  appliesTo: ({ before, after }) => isPlanned(before) && isPlanned(after),
  run({ before, after, cause }) {
    const difference =
      isPlanned(before) && isPlanned(after) && compareColumns(before.attempt.columns, after.attempt.columns);
    if (!difference) return {};
    const verdict = cause
      ? `${cause.name} changes what this statement returns.`
      : 'This change returns different columns.';
    const advice = cause && { action: 'Check the code that reads its result.', related: cause.pointAt(difference) };
    return { problems: [problem('columns_differ', `${verdict} ${sentence(difference)}`, advice)] };
  },
};

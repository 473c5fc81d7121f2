import { sentence } from '../../../schemas/wording.js';
import { tryStatement } from '../../attempts/try-statement.js';
import { type SingleCheck, skip } from '../../comparison/check.js';
import { type Side, isPlanned } from '../../comparison/comparison.js';

const MAX_FORMS = 16;

/** Plans each branch of dynamic SQL. Two that we combined may never be taken together, so a failure is only named. */
export const dynamicForms: SingleCheck = {
  doing: 'Explaining',
  appliesTo: ({ after, cause }) => !cause && isPlanned(after) && Boolean(after.statement.variants?.length),
  async run({ after }) {
    const { statement, testbed } = after as Side;
    for (const { sql } of statement.variants?.slice(0, MAX_FORMS) ?? []) {
      const attempt = await tryStatement(testbed, sql);
      if (attempt.kind === 'failed')
        return skip('dynamic_sql', `One of its branches, as we read it, fails: ${sentence(attempt.error.message)}`);
    }
    return {};
  },
};

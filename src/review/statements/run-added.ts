import type { SqlError } from '../../clone-provisioning/engine.js';
import type { RowsOrigin } from '../../clone-provisioning/testbed.js';
import type { Problem } from '../../schemas/finding.js';
import { problem } from '../../schemas/new-problem.js';
import { dataName, sentence } from '../../schemas/wording.js';
import { failsOnOwnValues } from './own-values.js';
import { mayWrite, reportFailure, unverifiedWrite } from './report-failure.js';
import { runOnce } from './run-once.js';
import { skip, type StatementContext, type Subject } from './subject.js';

function failedOnRows(error: SqlError, origin: RowsOrigin): Problem {
  const said = sentence(error.message);
  if (origin === 'user')
    return problem('query_fails', 'This query fails on your data.', { sqlstate: error.code, user_detail: said });
  return problem('unverifiable', `This query plans, but it failed on ${dataName(origin)}: ${said}`, {
    sqlstate: error.code,
  });
}

/** Runs a new statement once, since a plan does not show what only happens at run time. */
export async function runAdded(subject: Subject, deadline: number | null, context: StatementContext): Promise<void> {
  const { finding, runnable } = subject;
  if (!runnable) return;
  if (deadline === null)
    return skip(subject, 'budget', 'It was explained, but the budget ran out before it was run.', context);
  const [error, origin] = await runnable.testbed.withRows(
    { size: 'small' },
    async (clone, from) => [await runOnce(clone, runnable.testbed.catalog, runnable.side.sql), from] as const,
  );
  if (!error) return;
  const { catalog, gaps } = runnable.testbed;
  // A part that could not be built may have been a default or a trigger.
  const alwaysFails = gaps.length === 0 && failsOnOwnValues(error, runnable.side.sql, catalog);
  if (error.hitLimit) {
    const why = `It was stopped at a limit on ${dataName(origin)}: ${sentence(error.message)}`;
    finding.problems.push(
      mayWrite(finding)
        ? unverifiedWrite(why, error.code)
        : problem('unverifiable', `This query did not finish. ${why}`),
    );
    subject.runnable = null;
  } else if (error.code.startsWith('42') || alwaysFails) {
    await reportFailure(subject, error, runnable.testbed, context);
    subject.runnable = null;
  } else if (!mayWrite(finding) && !runnable.side.paramNames?.length) {
    // Any other error of a write, or with parameters, may come from the values that we made up.
    finding.problems.push(failedOnRows(error, origin));
  }
}

import { measurePair } from '../../verify/timing/measure.js';
import { problem } from '../../schemas/new-problem.js';
import { describeTiming } from '../../schemas/wording.js';
import { skip, type StatementContext, type Subject } from './subject.js';

/** Times a modified statement against its old form, whether or not their rows differ. */
export async function timeAgainstOld(
  subject: Subject,
  deadline: number | null,
  context: StatementContext,
): Promise<void> {
  const { finding, compared, runnable } = subject;
  if (!compared || !runnable) return;
  const afterTestbed = runnable.testbed === compared.before ? undefined : runnable.testbed;
  const measured =
    deadline === null
      ? null
      : await measurePair(compared.before, compared.pair, { afterTestbed, deadline, isCoarse: true });
  if (!measured) {
    if (deadline === null || Date.now() >= deadline)
      skip(subject, 'budget', 'The budget ran out before it was timed.', context);
    else context.notes.push(`\`${finding.statement_id}\` was not timed: it did not run on the rows and values tried.`);
    return;
  }
  const { timing, planChange } = measured;
  finding.timing = timing;
  if (timing.verdict !== 'slower' || timing.speedup > 0.5) return;
  const message = [`This change makes the statement slower. It ran ${describeTiming(timing)}.`, planChange]
    .filter(Boolean)
    .join(' ');
  finding.problems.push(problem('slower', message, { action: 'Check its plan on data of production size.' }));
}

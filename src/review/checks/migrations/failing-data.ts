import { meetsRows, searchFailingData } from '../../../migrations/deploy/failing-data.js';
import type { ObservedStep } from '../../../migrations/observe/observer.js';
import { type JointCheck, type Result, skip } from '../../comparison/check.js';
import { atSteps, deployOf, isObserved } from './observed-steps.js';

/** Looks for rows that the base schema allows and on which the migrations fail. */
export const failingData: JointCheck = {
  doing: 'Looking for data that fails',
  stage: 'correctness',
  appliesTo: isObserved,
  async runAll(comparisons, context) {
    const { observation, carried } = deployOf(context);
    const { steps, passed } = observation;
    const { problems, cutShort } = await searchFailingData(steps, carried, {
      base: context.base,
      platformSchemas: context.project?.platformSchemas ?? [],
      deadline: context.deadline ?? 0,
    });
    const first = passed ? steps.find(meetsRows) : undefined;
    const unsearched = "No failing data was searched for: the migration can't run in one transaction.";
    return atSteps(comparisons, [
      ...[...problems].map(([step, found]): [ObservedStep, Result] => [
        step,
        { evidence: { rows: found.rows ?? null }, problems: [found] },
      ]),
      [first, cutShort ? skip('budget', 'The search for data on which the migration fails did not finish.') : {}],
      [first, carried ? {} : skip('not_searched', unsearched)],
    ]);
  },
};

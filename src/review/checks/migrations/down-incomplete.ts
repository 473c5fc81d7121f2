import { downProblem } from '../../../migrations/deploy/check-downs.js';
import { type JointCheck, skip } from '../../comparison/check.js';
import { inScript } from '../../comparison/script-comparison.js';
import { deployOf, isObserved } from './observed-steps.js';

/** A down migration that fails, or does not restore the schema. */
export const downIncomplete: JointCheck = {
  doing: 'Undoing',
  appliesTo: isObserved,
  runAll(comparisons, database) {
    const { observation } = deployOf(database);
    return observation.downFaults.flatMap((fault) => {
      const [comparison] = inScript(fault.script, comparisons);
      const result =
        'unchecked' in fault
          ? skip('down_unchecked', `Its down, and any earlier one, was not checked. ${fault.unchecked}`)
          : { problems: [downProblem(fault)] };
      return comparison ? { comparison, result } : [];
    });
  },
};

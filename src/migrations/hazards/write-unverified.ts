import { problem } from '../../schemas/new-problem.js';
import { engineWords } from './engine-words.js';
import type { Hazard } from './hazard.js';

/** The statement hit a limit of the clone, so nobody knows what it does. */
export const writeUnverified: Hazard = ({ outcome, error }) => {
  if (outcome !== 'failed' || !error?.hitLimit) return [];
  const { words, ...evidence } = engineWords(error);
  return [
    problem('write_unverified', `This statement did not finish on the clone, so it is not verified. ${words}`, {
      ...evidence,
      action: 'Make it do less at a time, or raise the limit with `--timeout`.',
    }),
  ];
};

import { problem } from '../new-finding.js';
import { sentence } from '../wording.js';
import type { Hazard } from './hazard.js';

/** The statement hit a limit of the clone, so nobody knows what it does. */
export const writeUnverified: Hazard = ({ outcome, error }) => {
  if (outcome !== 'failed' || !error?.hitLimit) return [];
  return [
    problem(
      'write_unverified',
      `This statement did not finish on the clone, so it is not verified. ${sentence(error.message)}`,
      {
        sqlstate: error.code,
        action: 'Make it do less at a time, or raise the limit with `--timeout`.',
      },
    ),
  ];
};

import { tag } from './dom.js';

const RUNS = {
  NO_SAFE_REWRITE: { tone: 'warn', brief: 'no rewrite', title: 'No safe rewrite was found' },
  NOT_VERIFIABLE: { tone: 'warn', brief: 'not verified', title: 'This query could not be verified' },
  NOT_READ_ONLY: { tone: 'bad', brief: 'not a SELECT', title: 'Only a SELECT is rewritten' },
};

const ATTEMPTS = {
  ACCEPT: { tone: 'good', brief: 'accepted' },
  ROW_DIFF: { tone: 'bad', brief: 'changes the result', title: 'Your candidate is refused' },
  SCHEMA_DIFF: { tone: 'bad', brief: 'other columns', title: 'Your candidate is refused: its columns or types differ' },
  POLICY: { tone: 'bad', brief: 'not allowed', title: 'Your candidate is refused' },
  ERROR: { tone: 'bad', brief: 'not verified', title: 'Your candidate could not be verified' },
  NO_GAIN: { tone: 'warn', brief: 'no faster', title: 'Your candidate is no faster' },
  UNDER_GATE: { tone: 'warn', brief: 'too small a gain', title: 'Your candidate gains too little to count' },
};

export const attemptVerdict = (verdict) => ATTEMPTS[verdict];

export function runVerdict(verdict, speedup) {
  const gain = `${speedup?.toFixed(1)}×`;
  return RUNS[verdict] ?? { tone: 'good', brief: gain, title: `${gain} faster, with no difference found` };
}

/** The tags of a run in a list. A refused candidate comes first, as it does in the report. */
export function briefVerdict({ verdict, speedup, candidate_verdict: candidate = 'ACCEPT' }) {
  const { tone, brief } = runVerdict(verdict, speedup);
  if (candidate === 'ACCEPT') return tag(tone, brief);
  return [tag(ATTEMPTS[candidate].tone, 'candidate refused'), speedup && tag(tone, brief)];
}

import type { Problem } from './finding.js';
import { DEFAULT_SEVERITY, type ProblemCode } from './problem-codes.js';

export function problem(code: ProblemCode, message: string, extra: Partial<Problem> = {}): Problem {
  return { code, severity: DEFAULT_SEVERITY[code], message, ...extra };
}

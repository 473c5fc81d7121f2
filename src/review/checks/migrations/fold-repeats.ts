import type { ObservedStep } from '../../../migrations/observe/observer.js';
import { counted } from '../../../schemas/counted.js';
import type { Problem } from '../../../schemas/finding.js';
import { nameList } from '../../../schemas/name-list.js';
import { findAll, typeOf } from '../../../sql/walk.js';
import type { Judged } from '../../comparison/check.js';
import type { Comparison } from '../../comparison/comparison.js';
import { stepOf } from './observed-steps.js';

/** Up to this many statements of one kind each keep their own warning. */
const MAX_REPEATS = 3;

function kindOf({ statement: { script, tree }, effect }: ObservedStep): string {
  const actions = new Set(findAll(tree, 'AlterTableCmd').map(({ subtype }) => subtype));
  return JSON.stringify([script.id, tree && typeOf(tree), [...actions], effect?.rewrites.length !== 0]);
}

const isFoldable = ({ code, severity }: Problem): boolean => code === 'blocking_migration' && severity === 'warning';

function tablesWorked(comparison: Comparison): string[] {
  const { rewrites = [], scans = [] } = stepOf(comparison).effect ?? {};
  return [...new Set([...rewrites, ...scans])];
}

function listing(problem: Problem, others: Comparison[]): Problem {
  const tables = nameList([...new Set(others.flatMap(tablesWorked))]);
  const related = others.map((other) => ({
    file: other.place.file,
    line: other.place.line,
    note: `blocks too, working on ${nameList(tablesWorked(other))}`,
  }));
  return {
    ...problem,
    message: `${problem.message} ${counted(others.length, 'more statement')} in this file do the same, to ${tables}.`,
    related: [...(problem.related ?? []), ...related],
  };
}

/** Many like blocking warnings in one script become the first, which lists the others. Errors are never folded. */
export function foldRepeats(judged: Judged[]): Judged[] {
  const kinds = new Map(
    judged
      .filter(({ result }) => result.problems?.some(isFoldable))
      .map(({ comparison }) => [comparison, kindOf(stepOf(comparison))]),
  );
  return judged.map(({ comparison, result }) => {
    const [first, ...others] = [...kinds.keys()].filter((one) => kinds.get(one) === kinds.get(comparison));
    const { problems = [] } = result;
    if (!first || others.length < MAX_REPEATS) return { comparison, result };
    if (first === comparison)
      return {
        comparison,
        result: { problems: problems.map((one) => (isFoldable(one) ? listing(one, others) : one)) },
      };
    const lock_note = `${comparison.facts?.lock_note}; blocking, as reported at line ${first.place.line}`;
    return { comparison, result: { evidence: { lock_note }, problems: problems.filter((one) => !isFoldable(one)) } };
  });
}

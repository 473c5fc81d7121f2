import type { ObservedStep } from '../../migrations/observe/observer.js';
import { counted } from '../../schemas/counted.js';
import type { Finding, Problem } from '../../schemas/finding.js';
import { findAll, typeOf } from '../../sql/walk.js';
import { nameList } from '../../schemas/name-list.js';

/** Up to this many statements of one kind each keep their own warning. */
const MAX_REPEATS = 3;

interface Repeat {
  finding: Finding;
  problem: Problem;
}

function kindOf({ statement: { script, tree }, effect }: ObservedStep): string {
  const actions = new Set(findAll(tree, 'AlterTableCmd').map(({ subtype }) => subtype));
  return JSON.stringify([script.id, tree && typeOf(tree), [...actions], effect?.rewrites.length !== 0]);
}

/** Many like blocking warnings in one script become the first, which lists the others. Errors are never folded. */
export function foldRepeats(findings: Map<ObservedStep, Finding>): void {
  const kinds = new Map<string, Repeat[]>();
  for (const [step, finding] of findings) {
    const problem = finding.problems.find(
      ({ code, severity }) => code === 'blocking_migration' && severity === 'warning',
    );
    if (problem) kinds.set(kindOf(step), [...(kinds.get(kindOf(step)) ?? []), { finding, problem }]);
  }
  for (const [first, ...others] of kinds.values()) {
    if (!first || others.length < MAX_REPEATS) continue;
    const tablesOf = ({ migration }: Finding): string[] => [
      ...new Set([...(migration?.rewrites ?? []), ...(migration?.scans ?? [])]),
    ];
    const tables = [...new Set(others.flatMap(({ finding }) => tablesOf(finding)))];
    first.problem.message += ` ${counted(others.length, 'more statement')} in this file do the same, to ${nameList(tables)}.`;
    for (const { finding, problem } of others) {
      finding.problems = finding.problems.filter((one) => one !== problem);
      finding.lock_note += `; blocking, as reported at line ${first.finding.line}`;
      const note = `blocks too, working on ${nameList(tablesOf(finding))}`;
      (first.problem.related ??= []).push({ file: finding.file, line: finding.line, note });
    }
  }
}

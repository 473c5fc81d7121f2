import { snapshotScript } from '../../discovery/project/schema-project.js';
import { findDrift } from '../../migrations/drift/find-drift.js';
import type { Problem } from '../../schemas/finding.js';
import type { Comparison } from '../comparison/comparison.js';
import type { StatementSource } from '../comparison/database.js';
import { likelyCause, scriptComparison } from '../comparison/script-comparison.js';

interface Placed {
  file: string;
  line: number;
  problem: Problem;
}

/** Joins the finding of the statement that stands there, or else makes one of the line. */
function comparisonAt({ file, line, problem }: Placed, earlier: Comparison[], known?: Comparison): Comparison {
  const there =
    known ??
    earlier.findLast(
      ({ place, script }) => script && place.file === file && place.line <= line && line <= place.endLine,
    );
  const statement = there?.script?.statement ?? {
    script: snapshotScript(file, ''),
    sql: '',
    tree: null,
    line,
    endLine: line,
  };
  const facts = { class: 'DDL' as const, lock_note: 'no locks: this line is not run' };
  return { ...scriptComparison(statement, 'modified'), facts, script: { statement, problems: [problem] } };
}

/** What a project's tool would refuse, and where its dumps and models no longer agree with its migrations. */
export const projectFiles: StatementSource = async ({ schemaChange, project, base, head, source }, earlier) => {
  if (!schemaChange || !project) return { comparisons: [] };
  const { plan } = schemaChange;
  const changed = new Set(source.changed.flatMap(({ path, previousPath }) => [path, previousPath ?? path]));
  const drift = (await findDrift({ plan, project, base, head, changed })).map((one) => {
    const { file, line, problem } = one;
    // A comment can stand only in a file that the change touches.
    const cause = changed.has(file)
      ? undefined
      : likelyCause(earlier, { sql: '', evidence: problem.message }, base.catalog);
    const related = [{ file, line, note: 'out of step' }];
    const instead = changed.has(file) || cause ? one : { file: one.cause ?? file, line: one.cause ? 1 : line };
    return comparisonAt({ ...instead, problem: changed.has(file) ? problem : { ...problem, related } }, earlier, cause);
  });
  return { comparisons: [...plan.objections.map((one) => comparisonAt(one, earlier)), ...drift] };
};

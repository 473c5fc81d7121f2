import { gapBehind, errorOfGap } from '../../../clone-provisioning/build/gap-behind.js';
import type { SqlError } from '../../../clone-provisioning/engine.js';
import type { SchemaGap, Script } from '../../../discovery/project/schema-project.js';
import { type ScriptStatement, statementsOf } from '../../../migrations/observe/script-statements.js';
import type { Problem } from '../../../schemas/finding.js';
import { problem } from '../../../schemas/new-problem.js';
import { without } from '../../../schemas/without.js';
import { sentence } from '../../../schemas/wording.js';
import { type JointCheck, type Judged, skip } from '../../comparison/check.js';
import type { Comparison } from '../../comparison/comparison.js';
import { scriptComparison } from '../../comparison/script-comparison.js';

/** Lines and files move, so gaps are matched by their reasons. */
export function newGaps(base: SchemaGap[], head: SchemaGap[]): SchemaGap[] {
  return without(head, base, ({ reason }) => reason);
}

function statementAt({ file, line }: SchemaGap, scripts: Script[]): ScriptStatement | undefined {
  const script = scripts.findLast((one) => one.file === file && one.line <= line);
  const statements = script ? statementsOf(script) : [];
  return statements.findLast((one) => one.line <= line) ?? statements[0];
}

function failure(error: SqlError): Problem {
  const [code, verdict] = error.hitLimit
    ? (['write_unverified', 'This did not finish on the clone, so it is not verified.'] as const)
    : (['migration_fails', 'This fails when a new database is built.'] as const);
  const action = 'Fix the statement, or what it depends on.';
  return problem(code, `${verdict} The engine says: ${sentence(error.message)}`, {
    sqlstate: error.code || undefined,
    action,
  });
}

/** What failed only when the head was built from nothing, and that observation has not spoken for. */
export const buildFails: JointCheck = {
  doing: 'Building',
  appliesTo: ({ script }) => script !== undefined,
  runAll(comparisons, { project, base, head }) {
    const unrun = comparisons.filter(({ script }) => script?.step && script.step.outcome !== 'ran');
    const earlier = [...base.gaps, ...(project?.gaps ?? [])];
    return newGaps(earlier, head.gaps).flatMap((gap): Judged[] => {
      const statement = statementAt(gap, project?.scripts ?? []);
      const known = comparisons.findLast(({ place }) => place.file === gap.file && place.line === statement?.line);
      const error = errorOfGap(gap);
      const isOurs =
        !statement || statement.script.isConditional || gapBehind(error, statement.sql, earlier) || error.isCloneLimit;
      earlier.push(gap);
      // A script that hit a limit is left out whole, so its gap does not say which statement did.
      if (unrun.some((one) => (error.hitLimit ? one.place.file === gap.file : one === known))) return [];
      const comparison =
        known ?? (statement ? scriptComparison(statement, 'unchanged') : (comparisons[0] as Comparison));
      if (!isOurs) return [{ comparison, result: { problems: [failure(error)] } }];
      return [
        { comparison, result: { evidence: { executed: false }, ...skip('schema_gap', `Not built: ${gap.reason}`) } },
      ];
    });
  },
};

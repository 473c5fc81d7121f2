import { problem } from '../../../schemas/new-problem.js';
import type { JointCheck } from '../../comparison/check.js';
import { inScript, scriptComparison, wholeScript } from '../../comparison/script-comparison.js';

/** A new migration that sorts before a merged one, or shares its version. */
export const migrationOrder: JointCheck = {
  doing: 'Ordering',
  appliesTo: ({ script }) => script !== undefined,
  runAll: (comparisons, { schemaChange, project }) =>
    (schemaChange?.plan.outOfOrder ?? []).map(({ script, merged }) => {
      const relation = script.id === merged.id ? 'has the same version as' : 'sorts before';
      const isSkipped = project?.traits?.byTime && Number(script.recordedAs) <= Number(merged.recordedAs);
      const message = isSkipped
        ? `A database that has run the merged \`${merged.file}\` skips this migration, since its \`when\` in the journal is not later.`
        : `This new migration ${relation} the merged \`${merged.file}\`. A database that has run that one may skip it, refuse it, or run it in another order than a new database does.`;
      const action = `Give it a ${isSkipped ? '`when`' : 'version'} after the latest.`;
      const comparison = inScript(script, comparisons)[0] ?? scriptComparison(wholeScript(script), 'added');
      return { comparison, result: { problems: [problem('migration_out_of_order', message, { action })] } };
    }),
};

import type { Script } from '../../../discovery/project/schema-project.js';
import { counted } from '../../../schemas/counted.js';
import type { Problem } from '../../../schemas/finding.js';
import { problem } from '../../../schemas/new-problem.js';
import type { JointCheck, Judged } from '../../comparison/check.js';
import { inScript } from '../../comparison/script-comparison.js';

const EDITED = problem(
  'migration_edited',
  'This changes a merged migration. Databases that have run it will not get the change.',
  { action: 'Restore the file, and make the change in a new migration.' },
);

const REFORMATTED = problem(
  'migration_edited',
  'This changes only the layout of a merged migration, but its tool keeps a checksum, and refuses to go on where it has run.',
  { action: 'Restore the file.' },
);

function removal(removed: Script[]): Problem {
  const [what, it] =
    removed.length > 1 ? [counted(removed.length, 'merged migration'), 'them'] : ['a merged migration', 'it'];
  return problem('migration_edited', `This removes ${what}. A new database may no longer match those that ran ${it}.`, {
    action: 'Restore it and undo it in a new migration, unless you are squashing history.',
    related: removed.slice(1, 11).map(({ file, line }) => ({ file, line, note: 'removed too' })),
  });
}

/** A merged migration that changed in more than layout, or is gone. */
export const migrationEdited: JointCheck = {
  doing: 'Reading',
  appliesTo: ({ script }) => script !== undefined,
  runAll(comparisons, { schemaChange }) {
    const { edited = [], reformatted = [], removed = [] } = schemaChange?.plan ?? {};
    const atStart = (script: Script | undefined, found: Problem): Judged[] =>
      inScript(script ?? null, comparisons)
        .slice(0, 1)
        .map((comparison) => ({ comparison, result: { problems: [found] } }));
    return [
      ...edited.flatMap(({ after }) => atStart(after, EDITED)),
      ...reformatted.flatMap(({ after }) => atStart(after, REFORMATTED)),
      ...atStart(removed[0], removal(removed)),
    ];
  },
};

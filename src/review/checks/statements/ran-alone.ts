import { classify } from '../../../sql/classify.js';
import { tryParse } from '../../../sql/parse.js';
import { isDefinition, isSelfContained } from '../../../sql/self-contained.js';
import type { SingleCheck } from '../../comparison/check.js';

/** Covers the statements that have no plan, and for which having run is check enough. */
export const ranAlone: SingleCheck = {
  doing: 'Reading',
  appliesTo: ({ script, after, standsIn }) => script !== undefined || (after?.attempt.kind === 'ran' && !standsIn),
  run({ script, place, change }, { base, schemaChange, source }) {
    // A dump beside a new migration repeats it, and the two are held to agree.
    if (script?.statement.script.kind === 'snapshot' && schemaChange?.plan.pending.length) return { covered: true };
    const tree = script ? script.statement.tree : tryParse(place.sql);
    // Whatever these change in the schema is a comparison of its own.
    if (script && tree && isDefinition(tree)) return { covered: true };
    if (!tree || !isSelfContained(tree, base.catalog)) return {};
    if (script || classify(tree) === 'DDL') return { covered: true };
    // A setting changes what the rest of its file does, which only matters when that was there before.
    const isInOldFile = source.changed.some(({ path, status }) => path === place.file && status !== 'added');
    return { covered: change === 'added' && !('VariableSetStmt' in tree && isInOldFile) };
  },
};

import { isExecutable } from '../../clone-provisioning/engines/open-engine.js';
import { describeForeign } from '../../extract/changes/other-dialects.js';
import type { StatementChange } from '../../extract/statement.js';
import type { Skipped } from '../../schemas/report.js';
import type { Comparison } from '../comparison/comparison.js';
import type { Found } from '../comparison/database.js';

/** Statements that were removed, or that are in a dialect which no engine here runs. */
export async function unexecutedStatements(changes: StatementChange[]): Promise<Found> {
  const comparisons: Comparison[] = [];
  const skipped: Skipped[] = [];
  for (const { change, before, after } of changes) {
    const place = after ?? before;
    const comparison: Comparison = { place, change, before: null, after: null };
    comparisons.push(comparison);
    if (!after && isExecutable(place.dialect)) continue;
    const { equalityKeys, rangePredicates, ...facts } = await describeForeign(place);
    comparison.facts = {
      class: facts.class,
      tables: facts.tables,
      equality_keys: equalityKeys,
      range_predicates: rangePredicates,
      lock_note: 'locks not known: it was not executed',
    };
    const detail = `It is ${place.dialect} SQL, so it was classified and not executed.`;
    if (after) skipped.push({ file: after.file, line: after.line, reason: 'other_dialect', detail });
  }
  return { comparisons, skipped };
}

import { isExecutable } from '../../clone-provisioning/engines/open-engine.js';
import type { ChangeSource } from '../../extract/change-source.js';
import { describeForeign } from '../../extract/changes/other-dialects.js';
import type { Statement, StatementChange } from '../../extract/statement.js';
import type { Skipped } from '../../schemas/report.js';
import { isSessionControl } from '../../sql/classify.js';
import { tryParse } from '../../sql/parse.js';
import type { Comparison } from '../comparison/comparison.js';
import type { Found } from '../comparison/database.js';
import { GONE } from '../findings/not-compared.js';

/** Statements that were removed, or that are in a dialect which no engine here runs. The effect of those in `replaced` was compared. */
export async function unexecutedStatements(
  changes: StatementChange[],
  source: ChangeSource,
  replaced: Statement[],
): Promise<Found> {
  const comparisons: Comparison[] = [];
  const skipped: Skipped[] = [];
  for (const { change, before, after } of changes) {
    const place = after ?? before;
    const comparison: Comparison = { place, change, before: null, after: null };
    comparisons.push(comparison);
    if (!after && isExecutable(place.dialect)) {
      const tree = tryParse(place.sql);
      const servedOthers = tree !== null && !replaced.includes(place) && (isSessionControl(tree) || 'LockStmt' in tree);
      if (servedOthers && source.changed.some(({ path, status }) => path === place.file && status === 'modified'))
        skipped.push({ file: place.file, line: place.line, reason: 'not_compared', detail: GONE });
      continue;
    }
    const { equalityKeys, rangePredicates, ...facts } = await describeForeign(place);
    comparison.facts = {
      class: facts.class,
      tables: facts.tables,
      equality_keys: equalityKeys,
      range_predicates: rangePredicates,
      lock_note: 'locks not known: it was not executed',
    };
    const why = isExecutable(place.dialect) ? ', and no schema of that dialect was found' : '';
    const detail = `It is ${place.dialect === 'other' ? "another database's" : place.dialect} SQL${why}, so it was classified and not executed.`;
    if (after) skipped.push({ file: after.file, line: after.line, reason: 'other_dialect', detail });
  }
  return { comparisons, skipped };
}

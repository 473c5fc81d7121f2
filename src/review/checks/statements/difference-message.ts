import type { Problem } from '../../../schemas/finding.js';
import type { Row, Rows } from '../../../schemas/rows.js';
import { nameList } from '../../../schemas/name-list.js';
import { problem } from '../../../schemas/new-problem.js';
import { sentence } from '../../../schemas/wording.js';

function readMessage({ kind, only_before: lost, only_after: gained, error_after }: Rows): string {
  if (kind === 'order') return 'This change returns the rows in another order.';
  if (kind === 'error')
    return error_after
      ? 'The new query fails where the old one returned rows.'
      : 'The old query failed where the new one returns rows.';
  if (gained.length === 0) return 'This change drops rows. Some that were returned before are not now.';
  return lost.length === 0
    ? 'This change adds rows. Some are returned now that were not before.'
    : 'This change returns different rows.';
}

/** When as many rows are left as before, the columns in which they differ. */
function differingColumns({ columns = [], only_before: before, only_after: after }: Rows): string {
  const values = (rows: Row[], at: number): string => JSON.stringify(rows.map((row) => row[at]).sort());
  const names = columns.filter((_, at) => values(before, at) !== values(after, at));
  return before.length === after.length && names.length > 0 ? ` They differ in ${nameList(names)}.` : '';
}

function writeMessage(rows: Rows): string {
  const { kind, effect, error_after } = rows;
  if (kind === 'error')
    return error_after
      ? 'The new write fails where the old one succeeded.'
      : 'The old write failed where the new one succeeds.';
  if (effect?.table) return `This change leaves different rows in \`${effect.table}\`.${differingColumns(rows)}`;
  const { affected_before: before, affected_after: after } = effect ?? {};
  return before === after
    ? 'This write returns different rows.'
    : 'This write reports a different number of affected rows.';
}

export function differenceProblem(rows: Rows, isWrite: boolean): Problem {
  const condition = rows.witness?.condition;
  const message = [isWrite ? writeMessage(rows) : readMessage(rows), condition && sentence(condition)]
    .filter(Boolean)
    .join(' ');
  return problem(isWrite ? 'effect_differs' : 'rows_differ', message);
}

export function unverifiableProblem({ reason, detail, user_detail }: Rows): Problem {
  const verdict = `The old and new statement could not be compared (${reason}).`;
  return problem('unverifiable', detail ? `${verdict} ${detail}` : verdict, { user_detail });
}

import type { Problem } from '../../schemas/finding.js';
import type { Rows } from '../../schemas/rows.js';
import { problem } from '../new-finding.js';
import { sentence } from '../wording.js';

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

function writeMessage({ kind, effect, error_after }: Rows): string {
  if (kind === 'error')
    return error_after
      ? 'The new write fails where the old one succeeded.'
      : 'The old write failed where the new one succeeds.';
  if (effect?.table) return `This change leaves different rows in \`${effect.table}\`.`;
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

export function unverifiableProblem({ reason, detail, origin }: Rows): Problem {
  const verdict = `The old and new statement could not be compared (${reason}).`;
  const mayQuoteRows = origin === 'user' && reason === 'error';
  return problem('unverifiable', mayQuoteRows || !detail ? verdict : `${verdict} ${detail}`, {
    user_detail: mayQuoteRows ? detail : undefined,
  });
}

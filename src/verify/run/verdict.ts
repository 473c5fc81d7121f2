import { SqlError } from '../../clone-provisioning/engine.js';
import type { Rows } from '../../schemas/rows.js';

export const nothing = (): Omit<Rows, 'verdict'> => ({
  reason: null,
  kind: null,
  trials: 0,
  witness: null,
  only_before: [],
  only_after: [],
});

export function same(detail: string, extra: Partial<Rows> = {}): Rows {
  return { verdict: 'same', ...nothing(), row_delta: 0, detail, ...extra };
}

export function unverifiable(reason: string, detail: string, extra: Partial<Rows> = {}): Rows {
  return { verdict: 'unverifiable', ...nothing(), reason, detail, ...extra };
}

/** For an error that says nothing of whether the two statements agree. Any but the engine's is thrown on. */
export function stoppedBy(error: unknown, extra: Partial<Rows> = {}): Rows {
  if (!(error instanceof SqlError)) throw error;
  const reason = error.is('timeout') ? 'timeout' : error.hitLimit ? 'limit' : 'error';
  return unverifiable(reason, `The comparison was stopped: ${error.message}`, {
    ...(error.privateText && { user_detail: error.privateText.reveal() }),
    ...extra,
  });
}

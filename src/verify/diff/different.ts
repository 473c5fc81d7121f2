import type { Rows } from '../../schemas/rows.js';
import { nothing } from '../run/verdict.js';
import type { Difference } from './judge.js';

const DEFAULT_MAX_DIFF_ROWS = 20;

export function different(found: Difference, maxDiffRows = DEFAULT_MAX_DIFF_ROWS, extra: Partial<Rows> = {}): Rows {
  return {
    verdict: 'different',
    ...nothing(),
    kind: found.kind,
    only_before: found.onlyBefore.slice(0, maxDiffRows),
    only_after: found.onlyAfter.slice(0, maxDiffRows),
    columns: found.columns,
    row_delta: found.delta,
    detail: found.detail,
    ...found.extra,
    ...extra,
  };
}

import type { Result, ResultColumn } from '../../../clone-provisioning/engine.js';
import type { DataOrigin, Row, Rows } from '../../../schemas/rows.js';
import { cellRules } from '../../../verify/diff/cells.js';
import { diffRows, sizeOf, type RowDiff } from '../../../verify/diff/multiset.js';

const FLOAT_DIGITS = 9;

interface Shown {
  label: string;
  sql: string;
  rows: Row[];
}

/** The rows that only one of two results has. Null when they agree. */
export function unsharedRows(first: Result, second: Result): RowDiff | null {
  const diff = diffRows(
    first.rows,
    second.rows,
    cellRules(first.columns, second.columns, () => ({ digits: FLOAT_DIGITS })),
  );
  return sizeOf(diff) > 0 ? diff : null;
}

/** Evidence from one statement or two that are not a model's old and new form. */
export function shownRows(
  origin: DataOrigin | undefined,
  columns: ResultColumn[],
  sides: Shown[],
  delta?: number,
): Rows {
  const [first, second] = sides;
  return {
    verdict: 'different',
    reason: null,
    kind: 'rows',
    trials: 1,
    witness: null,
    origin,
    columns: columns.map(({ name }) => name),
    only_before: first?.rows ?? [],
    only_after: second?.rows ?? [],
    row_delta: delta ?? sides.flatMap(({ rows }) => rows).length,
    statements: sides.map(({ label, sql }) => ({ label, sql })),
  };
}

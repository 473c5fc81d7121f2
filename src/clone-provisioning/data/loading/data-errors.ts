import type { Cell } from '../../../schemas/rows.js';
import { UserError } from '../../../schemas/user-error.js';
import type { Column } from '../../../sql/catalog.js';
import type { ErrorKind } from '../../../sql/dialects/standard/error-kinds.js';
import { SqlError, type Clone } from '../../engine.js';

const FIXES: Partial<Record<ErrorKind, string>> = {
  not_null: 'Give the column a value, or leave the column out so that its default is used.',
  foreign_key: 'Add the row that it refers to, or remove this one.',
  unique: 'Remove the repeated row, or change its key.',
  check: 'Correct the row so that it meets the constraint.',
  malformed_row: 'Give each row one value for each column.',
  permission: 'Remove the statement: data is loaded without privileges.',
  syntax: 'Correct the statement.',
  missing_column: 'The data must fit the schema before the change. Remove the column, or export the data again.',
  missing_table: 'The data must fit the schema before the change. Remove these rows, or export the data again.',
};

export function shown(value: string): string {
  return JSON.stringify(value.length > 80 ? `${value.slice(0, 80)}…` : value);
}

/** `place` is such as `orders.csv:12`. */
export function dataError(place: string, error: SqlError, culprit = ''): UserError {
  const said = [error.message, error.fields.detail?.slice(0, 300)].flatMap((text) => text?.replace(/\.$/, '') ?? []);
  const isOfValue = error.is('data', 'conversion', 'too_long', 'out_of_range');
  const fix = FIXES[error.kind] ?? (isOfValue ? 'Correct the value.' : 'Correct it, or remove it.');
  return new UserError(`${place}: ${culprit}${said.join('. ')}.`, fix);
}

/** Names the cell that does not fit its column's type, as the start of a sentence; empty when all fit. */
export async function misfitCell(clone: Clone, columns: Column[], cells: Cell[]): Promise<string> {
  const casts = await clone.batch(
    columns.map(({ type }, i) => ({ sql: `SELECT CAST(CAST($1 AS text) AS ${type})`, params: [cells[i] ?? null] })),
  );
  // A cast cuts long text short where an insert refuses it.
  const isLong = ({ maxLength, isArray }: Column, cell: Cell | undefined): boolean =>
    !isArray && maxLength !== null && [...(cell ?? '').trimEnd()].length > maxLength;
  const at = columns.findIndex((column, i) => casts[i] instanceof SqlError || isLong(column, cells[i]));
  const [column, cell] = [columns[at], cells[at]];
  return column ? `${typeof cell === 'string' ? shown(cell) : 'NULL'} does not fit the column ${column.name}: ` : '';
}

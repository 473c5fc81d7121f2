import { findAll } from '../../sql/walk.js';
import { SqlError } from '../../clone-provisioning/engine.js';
import type { Failure, Session } from './attempt.js';
import { oidArray } from './sample.js';

/** Empties the tables that the failure names, or else all of them. False when that can't help. `emptied` is kept up to date. */
export async function emptyTables(
  { clone, watched }: Session,
  { statement, error }: Failure,
  emptied: Set<string>,
): Promise<boolean> {
  if (!error.blamesRows) return false;
  const { rows } = await clone.query(
    `SELECT relname, oid::regclass FROM pg_class WHERE oid = ANY (${oidArray(watched)}) AND relkind IN ('r', 'p')`,
  );
  const left = rows.filter(([, name]) => !emptied.has(name ?? ''));
  const named = error.fields.table
    ? [error.fields.table]
    : findAll(statement.tree, 'RangeVar').map((one) => one.relname);
  const suspects = left.filter(([bare]) => named.includes(bare ?? ''));
  const names = (suspects.length > 0 ? suspects : left).map(([, name]) => name ?? '');
  if (names.length === 0) return false;
  for (const name of names) emptied.add(name);
  // A failed concurrent build leaves its index behind.
  const invalid = await clone.query(
    "SELECT oid::regclass FROM pg_index JOIN pg_class ON oid = indexrelid WHERE NOT indisvalid AND relkind = 'i'",
  );
  const results = await clone.batch([
    ...invalid.rows.map(([index]) => ({ sql: `DROP INDEX ${index}` })),
    { sql: `TRUNCATE ${names.join()} CASCADE` },
  ]);
  return !(results.at(-1) instanceof SqlError);
}

import { UserError } from '../../schemas/user-error.js';
import { findTable } from '../../sql/catalog.js';
import { quoteName } from '../../sql/quote.js';
import type { DataFile } from '../data-source.js';
import type { DatabaseFile } from '../dialect.js';
import type { Clone } from '../engine.js';
import { refusalOf, runTogether } from './loading/attempt.js';
import { dataError } from './loading/data-errors.js';
import { storedColumns, type LoadSession } from './loading/load-session.js';

export function openDatabaseFile(clone: Clone, file: DataFile): Promise<DatabaseFile> {
  if (clone.dialect.openDatabaseFile) return clone.dialect.openDatabaseFile(clone, file);
  throw new UserError(
    `${file.path} is a SQLite database, and the schema is run on ${clone.dialect.label}.`,
    'Pass --engine sqlite, or give the rows as CSV files.',
  );
}

/** Copies the rows of each table that the schema has too, by the names of their columns. */
export async function loadDatabaseFile(session: LoadSession, file: DataFile): Promise<void> {
  const { clone, catalog } = session;
  const { tables, close } = await openDatabaseFile(clone, file);
  const known = tables.flatMap((one) => {
    const table = findTable(catalog, one.name);
    return table?.kind === 'table' ? { ...one, table } : [];
  });
  if (known.length === 0) throw new UserError(`${file.path} has none of the schema's tables.`);
  for (const { table } of known) await session.lift('trigger', table);
  for (const { table, source, columns } of known) {
    const shared = storedColumns(table).filter(({ name }) => columns.includes(name));
    const names = shared.map(({ name }) => quoteName(name)).join(', ');
    await session.openTable(table, shared, 'replace');
    session.noteOrigin(table, { path: file.path });
    const error = await refusalOf(
      runTogether(clone, [`INSERT INTO ${table.sqlName} (${names}) SELECT ${names} FROM ${source}`]),
    );
    if (error) throw dataError(`${file.path}, table ${table.key}`, error);
  }
  await clone.query(close);
}

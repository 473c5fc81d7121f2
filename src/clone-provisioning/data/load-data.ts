import { DataError } from '../../schemas/data-error.js';
import { UserError } from '../../schemas/user-error.js';
import type { Catalog } from '../../sql/catalog.js';
import { SqlError, type Clone } from '../engine.js';
import { loadCsv } from './csv/load-csv.js';
import type { DataFile, DataSource } from '../data-source.js';
import { finishRows, moveSequences } from './loading/finish-rows.js';
import { loadScript } from './script/load-script.js';
import { LoadSession } from './loading/load-session.js';
import { tableOfFile } from './loading/match-names.js';
import { readGuards } from './loading/table-guards.js';
import { parentsFirst } from './loading/table-order.js';
import { loadDatabaseFile } from './load-database-file.js';

async function withinLimits(file: DataFile, loading: Promise<void>): Promise<void> {
  try {
    await loading;
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const fix = error.hitLimit ? 'Give a smaller sample of the data.' : undefined;
    throw new UserError(`${file.path} could not be loaded: ${error.message}`, fix);
  }
}

async function loadFiles(clone: Clone, catalog: Catalog, source: DataSource): Promise<{ notes: string[] }> {
  const tableFiles = source.files.filter(({ format }) => format === 'csv' || format === 'parquet');
  const targets = new Map(tableFiles.map((file) => [file, tableOfFile(file, catalog)]));
  const tables = parentsFirst([...new Set(targets.values())], catalog);
  const session = new LoadSession(clone, catalog, await readGuards(clone));
  await session.lift('row security');
  for (const file of source.files.filter(({ format }) => format === 'database'))
    await withinLimits(file, loadDatabaseFile(session, file));
  for (const table of tables)
    for (const file of tableFiles.filter((one) => targets.get(one) === table)) {
      const load = file.format === 'csv' ? loadCsv : (await import('./parquet/load-parquet.js')).loadParquet;
      await withinLimits(file, load(session, file, table));
    }
  for (const file of source.files.filter(({ format }) => format === 'sql')) {
    if (file !== source.files[0] || tables.length > 0) await moveSequences(clone, catalog.tables);
    await withinLimits(file, loadScript(session, file));
  }
  await session.close();
  const stale = await finishRows(clone, catalog, catalog.tables);
  return {
    notes: [...new Set(session.notes), ...stale.map(({ table, reason }) => `${table} was not refreshed: ${reason}`)],
  };
}

/**
 * Loads the user's rows into a clone that has the schema, and commits. Files named after tables come first, then
 * scripts. Data that breaks the schema is a DataError, after which the clone is of no further use.
 */
export async function loadData(clone: Clone, catalog: Catalog, source: DataSource): Promise<{ notes: string[] }> {
  try {
    return await loadFiles(clone, catalog, source);
  } catch (error) {
    if (error instanceof SqlError) throw new DataError(`The data could not be loaded: ${error.message}`);
    throw error instanceof UserError ? new DataError(error.message) : error;
  }
}

import { UserError } from '../../schemas/user-error.js';
import type { Table } from '../../sql/catalog.js';
import type { DataFile } from './data-source.js';
import type { LoadSession } from './load-session.js';

export async function loadParquet(_session: LoadSession, file: DataFile, table: Table): Promise<void> {
  throw new UserError(`${file.path}: Parquet can't be loaded into ${table.key} yet.`);
}

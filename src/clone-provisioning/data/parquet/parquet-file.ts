import { UserError } from '../../../schemas/user-error.js';
import { openDuckDb } from '../../engines/duckdb/duckdb-engine.js';
import { SqlError, type Clone } from '../../engine.js';
import type { DataFile } from '../../data-source.js';
import { readBytes } from '../loading/text-stream.js';

export interface ParquetFile {
  reader: Clone;
  /** SQL for its rows, with their numbers from 0 as `file_row_number`. */
  rows: string;
  /** With DuckDB's names for their types. */
  columns: { name: string; type: string }[];
}

/** Opens a Parquet file in a DuckDB process of its own, which can read nothing else. */
export async function withParquet<T>(file: DataFile, use: (parquet: ParquetFile) => Promise<T>): Promise<T> {
  const engine = await openDuckDb();
  try {
    return await engine.withClone(null, (reader) =>
      reader.withFile(readBytes(file), async (path) => {
        const [described] = await reader.batch([{ sql: `DESCRIBE FROM read_parquet(${path})` }]);
        if (!described || described instanceof SqlError)
          throw new UserError(
            `${file.path} is not a whole Parquet file.`,
            'Export it again. If it is kept in Git LFS, run git lfs pull.',
          );
        const columns = described.rows.map(([name, type]) => ({ name: name ?? '', type: type ?? '' }));
        return use({ reader, rows: `read_parquet(${path}, file_row_number = true)`, columns });
      }),
    );
  } finally {
    await engine.close();
  }
}

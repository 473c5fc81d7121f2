import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';
import { UserError } from '../../../schemas/user-error.js';
import { doubleQuoted, foldName } from '../../../sql/dialects/sqlite/lexer.js';
import type { DataFile } from '../../data-source.js';
import { SqlError, type Clone } from '../../engine.js';
import { maxMemoryBytes, MEGABYTE } from '../resources/engine-limits.js';
import type { DatabaseFile } from '../../dialect.js';
import type { SqliteClone } from './sqlite-clone.js';

const SCHEMA = 'querydoc_data';
const OWN_OBJECTS = `
  SELECT s.name, s.sql, coalesce(l.type, s.type) FROM ${SCHEMA}.sqlite_schema s
  LEFT JOIN pragma_table_list l ON l.schema = '${SCHEMA}' AND l.name = s.tbl_name AND (s.type = 'table' OR l.type = 'shadow')
  WHERE s.name NOT LIKE 'sqlite\\_%' ESCAPE '\\' AND l.type IS NOT 'shadow' ORDER BY s.rowid`;

/** The file, its copy and the clone are all in memory at once. */
async function bytesOf(file: DataFile): Promise<Buffer> {
  const limit = maxMemoryBytes() / 5;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of file.open()) {
    if ((size += chunk.length) > limit)
      throw new UserError(
        `${file.path} is over the limit of ${Math.floor(limit / MEGABYTE)} MB for a SQLite database.`,
        'Give a smaller sample, or raise QUERYDOC_MAX_MEMORY_MB.',
      );
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  return /\.gz$/i.test(file.path) ? gunzipSync(bytes, { maxOutputLength: Math.floor(limit) }) : bytes;
}

/** The user's file is only read: SQLite gets a copy of it, and of the log that holds its newest rows. */
export async function openDatabaseFile(clone: Clone, file: DataFile): Promise<DatabaseFile> {
  const logPath = `${file.diskPath}-wal`;
  const log = file.diskPath && existsSync(logPath) ? await readFile(logPath) : null;
  await (clone as SqliteClone).attach(SCHEMA, await bytesOf(file), log).catch((error: unknown) => {
    if (!(error instanceof SqlError)) throw error;
    throw new UserError(
      `${file.path} can't be read as a SQLite database: ${error.message}.`,
      'It may be encrypted or damaged.',
    );
  });
  const { rows: objects } = await clone.query(OWN_OBJECTS);
  const tables = [];
  for (const [name] of objects.filter(([, , type]) => type === 'table' || type === 'virtual')) {
    const source = `${SCHEMA}.${doubleQuoted(name ?? '')}`;
    const [result] = await clone.batch([{ sql: `SELECT * FROM ${source} LIMIT 0` }]);
    const columns = !result || result instanceof SqlError ? [] : result.columns.map((column) => foldName(column.name));
    tables.push({ name: foldName(name ?? ''), source, columns });
  }
  return { schema: objects.map(([, sql]) => `${sql};\n`).join(''), tables, close: `DETACH ${SCHEMA}` };
}

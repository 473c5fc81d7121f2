import type { Column, Table } from '../../../sql/catalog.js';
import type { SqlDialect } from '../../../sql/dialect.js';
import { LOAD_LIMITS } from '../loading/attempt.js';
import { kindOf } from '../csv/cell-reader.js';
import { columnsOf } from '../csv/layout.js';
import type { DataFile } from '../../data-source.js';
import type { LoadSession } from '../loading/load-session.js';
import { quoted } from '../loading/match-names.js';
import { withParquet, type ParquetFile } from './parquet-file.js';
import { RowWriter } from '../loading/row-writer.js';

const PAGE_ROWS = 30_000;

/** DuckDB SQL for the text that the target engine reads as this value. */
function textFor(dialect: SqlDialect, target: Column, { name, type }: ParquetFile['columns'][number]): string {
  const value = quoted(name);
  // A data frame stores whole numbers as floats once one of them is missing.
  if (kindOf(target) === 'integer') return `regexp_replace(${value}::text, '\\.0*$', '')`;
  const isNested = /^(STRUCT|MAP)|\]$/.test(type);
  if (isNested && target.baseType.startsWith('json') && !target.isArray) return `to_json(${value})::text`;
  return dialect.parquetText(value, type, target);
}

function asCopyCell(text: string): string {
  const escapes = [
    ["'\\'", '\\\\'],
    ['chr(9)', '\\t'],
    ['chr(10)', '\\n'],
    ['chr(13)', '\\r'],
  ];
  return `coalesce(${escapes.reduce((inner, [from, to]) => `replace(${inner}, ${from}, '${to}')`, text)}, '\\N')`;
}

export function loadParquet(session: LoadSession, file: DataFile, table: Table): Promise<void> {
  return withParquet(file, async ({ reader, rows, columns }) => {
    const targets = columnsOf(
      columns.map(({ name }) => name),
      table,
      file.path,
      session.notes,
    );
    const cells = columns.flatMap((column, i) =>
      targets[i] ? asCopyCell(textFor(session.clone.dialect, targets[i], column)) : [],
    );
    const kept = targets.filter((target) => target !== null);
    await session.openTable(table, kept, 'keep');
    session.noteOrigin(table, { path: file.path });
    const writer = new RowWriter(session.clone, table, kept);
    for (let first = 0; ; first += PAGE_ROWS) {
      const page = `SELECT string_agg(concat_ws(chr(9), ${cells.join(', ')}) || chr(10), '' ORDER BY file_row_number)
        FROM ${rows} WHERE file_row_number >= ${first} AND file_row_number < ${first + PAGE_ROWS}`;
      const text = (await reader.query(page, undefined, LOAD_LIMITS)).rows[0]?.[0];
      if (!text) break;
      await writer.write({ text, placeOf: (row) => `${file.path}, row ${first + row + 1}` });
    }
    await writer.end();
  });
}

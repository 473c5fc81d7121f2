import type { RangeVar } from 'libpg-query';
import type { Cell } from '../../../schemas/rows.js';
import { tryParse } from '../../../sql/parse.js';
import { as, findAll, literalText, names } from '../../../sql/walk.js';
import { decodeRow } from '../../../sql/copy-text.js';
import type { DataFile } from '../../data-source.js';
import { storedColumns, type RowOrigin } from '../loading/load-session.js';
import { readScript } from './script-parts.js';
import { countLines } from '../loading/text-stream.js';
import type { Table } from '../../../sql/catalog.js';

/** Finds the line of a script that put given values into a table, with COPY or INSERT … VALUES. */
export function scriptOrigin(file: DataFile, table: Table): RowOrigin {
  const isOurs = (relation: RangeVar | undefined): boolean =>
    relation?.relname === table.name && (relation.schemaname ?? table.schema) === table.schema;
  const orAll = (given: string[]): string[] => (given.length ? given : storedColumns(table).map(({ name }) => name));

  async function findLine(columns: string[], values: Cell[]): Promise<number | null> {
    const holds = (order: string[], row: (Cell | undefined)[]): boolean =>
      columns.every((name, i) => row[order.indexOf(name)] === values[i]);
    let copied: string[] | null = null;
    for await (const parts of readScript(file))
      for (const part of parts) {
        if (part.kind === 'copy') {
          const copy = as(tryParse(part.sql), 'CopyStmt');
          copied = isOurs(copy?.relation) ? orAll(names(copy?.attlist)) : null;
        } else if (part.kind === 'rows' && copied) {
          const at = part.text.split('\n').findIndex((line) => holds(copied ?? [], decodeRow(line)));
          if (at >= 0) return part.line + at;
        } else if (part.kind === 'statement' && part.sql.includes(values[0] ?? '')) {
          const insert = as(tryParse(part.sql), 'InsertStmt');
          if (!insert || !isOurs(insert.relation)) continue;
          const order = orAll((insert.cols ?? []).map((column) => as(column, 'ResTarget')?.name ?? ''));
          const rows = (as(insert.selectStmt, 'SelectStmt')?.valuesLists ?? []).map(
            (row) => as(row, 'List')?.items ?? [],
          );
          const row = rows.find((items) => holds(order, items.map(literalText)));
          if (row) return part.line + countLines(part.sql, 0, findAll(row, 'A_Const')[0]?.location ?? 0);
        }
      }
    return null;
  }
  return { path: file.path, findLine };
}

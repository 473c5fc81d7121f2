import { SqlError, type Result } from '../../clone-provisioning/engine.js';
import { quoteName } from '../../sql/quote.js';
import type { DatasetRow, TableModel } from '../search/model/model.js';

/** A row as the engine holds it, with its defaults filled in. An empty cell is null. */
export interface StoredRow extends DatasetRow {
  /** Changes whenever the row is written. */
  version: string;
  /** The same for this row on the base and on the head. */
  id: string;
}

/** A table that the schema fills with more rows than this is read without them. */
const MAX_SEEDED = 20;
const MAX_CELL = 300;

/** One query for the rows of all these tables. */
export function selectStored(tables: TableModel[]): string {
  const selects = tables.map(({ table, fields, seeded }, at) => {
    const cells = fields.map(({ name }) => `left(format('%s', ${quoteName(name)}), ${MAX_CELL})`).join(', ');
    const where = seeded.length > MAX_SEEDED ? ' WHERE age(xmin) <= 0' : '';
    return `SELECT ${at}, tableoid || ctid::text, to_json(ARRAY[${cells}]::text[]) FROM ${table.sqlName}${where}`;
  });
  return selects.join(' UNION ALL ') || 'SELECT WHERE false';
}

export function readStored(tables: TableModel[], result: Result | SqlError | undefined): StoredRow[] {
  if (!result || result instanceof SqlError) return [];
  return result.rows.map(([at, version, json], n, all) => {
    const table = tables[Number(at)] as TableModel;
    const texts = JSON.parse(json ?? '[]') as string[];
    const cells: (string | null)[] = [];
    table.fields.forEach(({ index }, i) => (cells[index] = texts[i] || null));
    const key = table.keys[0]?.fields.map(({ index }) => cells[index]) ?? n - all.findIndex(([other]) => other === at);
    return { table, cells, version: version ?? '', id: JSON.stringify([table.table.key, key]) };
  });
}

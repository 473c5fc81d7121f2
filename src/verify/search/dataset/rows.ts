import type { Dataset, DatasetRow, Field, Key, Link, TableModel } from '../model/model.js';

export function copyDataset({ rows, params }: Dataset): Dataset {
  return { rows: rows.map((row) => ({ ...row, cells: [...row.cells] })), params: [...params] };
}

/** The rows that a table will hold: the schema's own, then the dataset's. */
export function rowsOf(dataset: Dataset, table: TableModel): DatasetRow[] {
  return [...table.seeded, ...dataset.rows.filter((row) => row.table === table)];
}

export function isKeyAlone({ keys }: TableModel, field: Field): boolean {
  return keys.some(({ fields }) => fields.length === 1 && fields[0] === field);
}

export function hasAll(row: DatasetRow, fields: Field[]): boolean {
  return fields.every(({ index }) => row.cells[index] !== undefined && row.cells[index] !== null);
}

export function refersTo(row: DatasetRow, { fields, parent, parentFields }: Link, other: DatasetRow): boolean {
  return (
    other.table === parent &&
    fields.every(
      ({ index }, i) => row.cells[index] != null && row.cells[index] === other.cells[parentFields[i]?.index ?? -1],
    )
  );
}

export function parentOf(dataset: Dataset, row: DatasetRow, link: Link): DatasetRow | undefined {
  const isParent = (other: DatasetRow): boolean => refersTo(row, link, other);
  return hasAll(row, link.fields) ? (link.parent.seeded.find(isParent) ?? dataset.rows.find(isParent)) : undefined;
}

/** The text by which a row collides with another on this key, or null when it can't collide. */
export function keyText(row: DatasetRow, { fields, nullsCollide }: Key): string | null {
  let text = '';
  for (const { index } of fields) {
    const cell = row.cells[index];
    if (cell === undefined || (cell === null && !nullsCollide)) return null;
    text += cell === null ? '\0' : `${cell}\0\0`;
  }
  return text;
}

export function pointAt(row: DatasetRow, { fields, parentFields }: Link, parent: DatasetRow): void {
  fields.forEach(({ index }, i) => (row.cells[index] = parent.cells[parentFields[i]?.index ?? -1]));
}

/** Takes rows out. A row that referred to one of them is cut loose when it may be, and otherwise goes too. */
export function removeRows(dataset: Dataset, doomed: DatasetRow[]): void {
  const gone = new Set(doomed);
  for (const parent of gone)
    for (const row of dataset.rows)
      for (const link of gone.has(row) ? [] : row.table.links) {
        if (!refersTo(row, link, parent)) continue;
        const loose = link.fields.findLast(({ nullable }) => nullable);
        if (loose) row.cells[loose.index] = null;
        else gone.add(row);
      }
  dataset.rows = dataset.rows.filter((row) => !gone.has(row));
}

import type { Draft, DraftRow, Field, Key, Link, TableModel } from '../model/model.js';

export function copyDraft({ rows, params }: Draft): Draft {
  return { rows: rows.map((row) => ({ ...row, cells: [...row.cells] })), params: [...params] };
}

/** The rows that a table will hold: the schema's own, then the draft's. */
export function rowsOf(draft: Draft, table: TableModel): DraftRow[] {
  return [...table.seeded, ...draft.rows.filter((row) => row.table === table)];
}

export function hasAll(row: DraftRow, fields: Field[]): boolean {
  return fields.every(({ index }) => row.cells[index] !== undefined && row.cells[index] !== null);
}

export function refersTo(row: DraftRow, { fields, parent, parentFields }: Link, other: DraftRow): boolean {
  return (
    other.table === parent &&
    fields.every(
      ({ index }, i) => row.cells[index] != null && row.cells[index] === other.cells[parentFields[i]?.index ?? -1],
    )
  );
}

export function parentOf(draft: Draft, row: DraftRow, link: Link): DraftRow | undefined {
  const isParent = (other: DraftRow): boolean => refersTo(row, link, other);
  return hasAll(row, link.fields) ? (link.parent.seeded.find(isParent) ?? draft.rows.find(isParent)) : undefined;
}

/** The text by which a row collides with another on this key, or null when it can't collide. */
export function keyText(row: DraftRow, { fields, nullsCollide }: Key): string | null {
  let text = '';
  for (const { index } of fields) {
    const cell = row.cells[index];
    if (cell === undefined || (cell === null && !nullsCollide)) return null;
    text += cell === null ? '\0' : `${cell}\0\0`;
  }
  return text;
}

export function pointAt(row: DraftRow, { fields, parentFields }: Link, parent: DraftRow): void {
  fields.forEach(({ index }, i) => (row.cells[index] = parent.cells[parentFields[i]?.index ?? -1]));
}

/** Takes rows out. A row that referred to one of them is cut loose when it may be, and otherwise goes too. */
export function removeRows(draft: Draft, doomed: DraftRow[]): void {
  const gone = new Set(doomed);
  for (const parent of gone)
    for (const row of draft.rows)
      for (const link of gone.has(row) ? [] : row.table.links) {
        if (!refersTo(row, link, parent)) continue;
        const loose = link.fields.findLast(({ nullable }) => nullable);
        if (loose) row.cells[loose.index] = null;
        else gone.add(row);
      }
  draft.rows = draft.rows.filter((row) => !gone.has(row));
}

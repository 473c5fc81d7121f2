import type { Witness } from '../../../schemas/rows.js';
import { quoteName } from '../../../sql/quote.js';
import type { Dataset, DatasetRow, Field, Model, TableModel } from '../model/model.js';
import { valueSql, valueText } from '../values/value.js';
import { hasAll } from './rows.js';
import { hasSeries } from './series.js';
import { rowCount } from '../model/row-count.js';
import { tenantCondition } from './tenants.js';
import { spelling } from '../../../sql/spelling.js';
import { ownSyntax } from '../../../sql/syntax.js';

type Grouped = Map<TableModel, DatasetRow[]>;

function byTable({ rows }: Dataset): Grouped {
  const grouped: Grouped = new Map();
  for (const row of rows) if (!grouped.get(row.table)?.push(row)) grouped.set(row.table, [row]);
  return grouped;
}

/** A NULL that the column would take anyway is not written. */
function writtenFields({ fields }: TableModel, rows: DatasetRow[]): Field[] {
  const isImplied = (field: Field, { cells }: DatasetRow): boolean =>
    cells[field.index] === undefined ||
    (cells[field.index] === null && field.column?.default === null && !field.used && !field.required);
  const written = fields.filter((field) => !rows.every((row) => isImplied(field, row)));
  return written.length ? written : fields.slice(0, 1);
}

const columnNames = new WeakMap<Field, string>();

/** With `series`, it inserts the copies of the one row given. */
function insertInto(model: TableModel, rows: DatasetRow[], series?: DatasetRow['series']): string {
  const fields = writtenFields(model, rows);
  const names = fields.map(
    (field) => columnNames.get(field) ?? columnNames.set(field, quoteName(field.name)).get(field),
  );
  const tuples = rows.map(({ cells }) => {
    const values = fields.map((field) => {
      const cell = cells[field.index];
      if (cell === undefined) return spelling().defaultValue(field.column?.default ?? null);
      return series?.values.get(field) ?? valueSql(cell, field.type);
    });
    return values.join(', ');
  });
  const overriding = fields.some(({ column }) => column?.identity === 'always') ? ' OVERRIDING SYSTEM VALUE' : '';
  const { key, name, sqlName } = model.table;
  const target = key === name ? quoteName(name) : sqlName;
  const source = series
    ? `SELECT ${tuples.join()} FROM ${spelling().series(1, series.count, 'series', 'n')}`
    : `VALUES${rows.length > 1 ? '\n  ' : ' '}(${tuples.join('),\n  (')})`;
  return `INSERT INTO ${target} (${names.join(', ')})${overriding} ${source}`;
}

/** Tables in an order that can be loaded. Those that need each other's rows come together. */
function loadOrder(grouped: Grouped): TableModel[][] {
  if (grouped.size === 1) return [[...grouped.keys()]];
  const needs = new Map(
    [...grouped].map(([table, rows]) => {
      const used = table.links.filter(
        (link) => link.parent !== table && grouped.has(link.parent) && rows.some((row) => hasAll(row, link.fields)),
      );
      return [table, used.map(({ parent }) => parent)];
    }),
  );
  const above = (table: TableModel): Set<TableModel> => {
    const found = new Set([table]);
    for (const one of found) for (const parent of needs.get(one) ?? []) if (needs.has(parent)) found.add(parent);
    return found;
  };
  const order: TableModel[][] = [];
  while (needs.size > 0) {
    const next = [...[...needs.keys()].map(above).reduce((a, b) => (b.size < a.size ? b : a))];
    order.push(next);
    for (const table of next) needs.delete(table);
  }
  return order;
}

/** A circle of foreign keys loads in one statement, as they are checked only when it ends. */
export function loadStatements(model: Model, dataset: Dataset): string[] {
  const grouped = byTable(dataset);
  const inserts = loadOrder(grouped).flatMap((circle) => {
    const own = circle.map((table) => insertInto(table, grouped.get(table) ?? []));
    const copied = circle.flatMap((table) => grouped.get(table)?.filter(({ series }) => series) ?? []);
    const copies = copied.map((row) => insertInto(row.table, [row], row.series));
    return [...(own.length > 1 ? spelling().insertTogether(own) : own), ...copies];
  });
  return [...inserts, ...model.afterLoad];
}

/** `setUp` is run before the rows go in, and `ending` after them. */
export function witnessOf(model: Model, dataset: Dataset, setUp: string[] = [], ending: string[] = []): Witness {
  const grouped = byTable(dataset);
  const shown = [
    ...loadOrder(grouped).flat(),
    ...model.tables.filter((table) => table.isNamed && !grouped.has(table) && !table.seeded.length),
  ];
  const tables = shown.map((table) => {
    const rows = grouped.get(table) ?? [];
    const isKey = (field: Field): boolean =>
      [...table.keys.slice(0, 1), ...table.links].some(({ fields }) => fields.includes(field));
    const matter = table.fields.filter(
      (field) =>
        (field.used || isKey(field)) && (!rows.length || rows.some(({ cells }) => cells[field.index] !== undefined)),
    );
    const fields = matter.length ? matter : table.fields.slice(0, 1);
    const cellOf = ({ cells }: DatasetRow, { index, column }: Field): string | null =>
      cells[index] === undefined ? (column?.default ?? null) : valueText(cells[index]);
    return {
      name: table.table.key,
      columns: fields.map(({ name }) => name),
      rows: rows.map((row) => fields.map((field) => cellOf(row, field))),
    };
  });
  const condition = tenantCondition(dataset);
  return {
    sql: [...setUp, ...loadStatements(model, dataset), ...ending].map((sql) => `${sql};`).join('\n'),
    params: [],
    ...(ownSyntax() && { dialect: ownSyntax()?.dialect }),
    row_count: rowCount(dataset.rows),
    ...(!hasSeries(dataset) && { tables }),
    ...(condition && { condition }),
  };
}

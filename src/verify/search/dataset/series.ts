import { quoteLiteral } from '../../../sql/quote.js';
import { spelling } from '../../../sql/spelling.js';
import type { Dataset, DatasetRow, Field, Model, Pool } from '../model/model.js';
import { isClock, valueFamily } from '../values/value.js';
import { copyDataset } from './rows.js';

export const hasSeries = ({ rows }: Dataset): boolean => rows.some(({ series }) => series);

/** SQL for a value like this one that differs with each `n`, and from those that start elsewhere. Null if there is none. */
function seriesSql({ type }: Field, value: string, start: number): string | null {
  if (type.isArray || isClock(value)) return null;
  const { cast, hexDigits, secondsAfter } = spelling();
  const number = start === 0 ? 'n' : `(${start} + n)`;
  if (type.baseType === 'uuid') return cast(hexDigits(number), 'uuid');
  switch (valueFamily(type)) {
    case 'integer':
    case 'decimal':
      return number;
    case 'text':
      return `${quoteLiteral(value.length + 6 > (type.maxLength ?? Infinity) ? '' : value)} || ${cast(number, 'text')}`;
    case 'date':
      return cast(secondsAfter(value, `${number} * 86400.0`), 'date');
    case 'timestamp':
      return secondsAfter(value, number);
    default:
      return null;
  }
}

/**
 * A dataset in which the engine copies one row `count` times. The copies differ in their keys and, with `differs`, in
 * every column that nothing tests. Each other row that holds such a value is copied along, so each copy has its partners.
 */
export function withSeries(model: Model, base: Dataset, at: number, count: number, differs: boolean): Dataset {
  const dataset = copyDataset(base);
  const renewed = new Map<Pool, Map<unknown, string>>();
  const sqlOf = ({ cells }: DatasetRow, { pool, index }: Field): string | undefined =>
    renewed.get(pool)?.get(cells[index]);
  const largestIn = (pool: Pool): number =>
    [...dataset.rows, ...model.tables.flatMap(({ seeded }) => seeded)]
      .flatMap(({ table, cells }) =>
        table.fields.map((field) => (field.pool === pool ? Number(cells[field.index]) || 0 : 0)),
      )
      .reduce((most, n) => Math.max(most, Math.ceil(n)), 0);
  const renew = (row: DatasetRow, field: Field): boolean => {
    const [value, known] = [row.cells[field.index], renewed.get(field.pool) ?? new Map<unknown, string>()];
    const sql = value == null ? null : seriesSql(field, value, largestIn(field.pool) + known.size * count);
    if (sql && !known.has(value)) renewed.set(field.pool, known.set(value, sql));
    return sql !== null;
  };
  const isFree = ({ kinds, pool }: Field): boolean => kinds.size === 0 && pool.fields.every(({ column }) => column);
  const family = new Set(dataset.rows.slice(at, at + 1));
  for (const row of family) {
    const isSeed = row === dataset.rows[at];
    for (const field of row.table.fields) if (differs && isSeed && field.used && isFree(field)) renew(row, field);
    for (const { fields } of row.table.keys)
      if (!fields.some((field) => sqlOf(row, field)))
        [...fields.filter(isFree).toReversed(), ...fields].some((field) => renew(row, field));
    for (const other of dataset.rows) if (other.table.fields.some((field) => sqlOf(other, field))) family.add(other);
  }
  for (const row of family) {
    const values = row.table.fields.flatMap((field) =>
      sqlOf(row, field) ? [[field, sqlOf(row, field) ?? ''] as const] : [],
    );
    row.series = { count, values: new Map(values) };
  }
  return dataset;
}

import type { Catalog, Table } from '../../sql/catalog.js';

interface ListedTable extends Pick<Table, 'kind'> {
  name: string;
  columns: { name: string; type: string; not_null: boolean; is_primary: boolean; references: string | null }[];
  indexes: { name: string; keys: string[]; unique: boolean; predicate: string | null }[];
}

/** The tables and views that a query can name. A partition is left to its parent. */
export function listTables({ tables }: Catalog): ListedTable[] {
  return tables
    .filter(({ partitionOf }) => !partitionOf)
    .map(({ key, kind, columns, indexes, foreignKeys }) => ({
      name: key,
      kind,
      columns: columns.map(({ name, type, notNull }) => ({
        name,
        type,
        not_null: notNull,
        is_primary: indexes.some((index) => index.primary && index.columns.includes(name)),
        references: foreignKeys.find((foreignKey) => foreignKey.columns.includes(name))?.parent ?? null,
      })),
      indexes: indexes
        .filter(({ primary }) => !primary)
        .map(({ name, expressions, unique, predicate }) => ({ name, keys: expressions, unique, predicate })),
    }));
}

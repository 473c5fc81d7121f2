import { UserError } from '../../../schemas/user-error.js';
import type { Catalog, Table } from '../../../sql/catalog.js';
import type { DataFile } from '../../data-source.js';

/** A name without case, accents, spaces or punctuation: `Order ID` and `order_id` are alike. */
function looseName(name: string): string {
  return name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** The items that `written` names: exactly, or else loosely. */
export function named<Item>(written: string, items: Item[], nameOf: (item: Item) => string): Item[] {
  const exact = items.filter((item) => nameOf(item) === written.trim());
  const loose = looseName(written);
  return exact.length > 0 || !loose ? exact : items.filter((item) => looseName(nameOf(item)) === loose);
}

/** Always in quotes, as the engines differ on which words are reserved. */
export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function listed(names: string[]): string {
  return names.slice(0, 20).join(', ') + (names.length > 20 ? ', …' : '');
}

/** The table of `orders.csv`, `Orders.CSV`, `sales.orders.csv`, `01_orders.csv` or `orders (2).csv`. */
export function tableOfFile({ path, stem }: DataFile, catalog: Catalog): Table {
  const tables = catalog.tables.filter(({ kind }) => kind === 'table' || kind === 'partitioned');
  for (const written of [
    stem,
    stem.replace(/^\d+[ _.-]+/, ''),
    stem.replace(/[ _.-]+(part[ _-]?)?\(?[\d_-]+\)?$/i, ''),
  ])
    for (const nameOf of [(t: Table) => t.key, (t: Table) => `${t.schema}.${t.name}`, (t: Table) => t.name]) {
      const [table, ...others] = named(written, tables, nameOf);
      if (table && others.length === 0) return table;
      if (table)
        throw new UserError(
          `${path} could be for ${[table, ...others].map(({ key }) => key).join(' or ')}.`,
          'Name the file exactly after its table, with the schema and a dot in front.',
        );
    }
  throw new UserError(
    `${path} is not named after a table of the schema.`,
    `Rename it or move it out of the folder. The tables are: ${listed(tables.map(({ key }) => key)) || 'none'}.`,
  );
}

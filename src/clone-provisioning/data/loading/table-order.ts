import { tableByKey, type Catalog, type ForeignKey, type Table } from '../../../sql/catalog.js';

/** A table's partitions, at every level. */
export function partitionsOf(table: Table, catalog: Catalog): Table[] {
  if (table.kind !== 'partitioned') return [];
  const children = catalog.tables.filter(({ partitionOf }) => partitionOf?.parent === table.key);
  return children.flatMap((child) => [child, ...partitionsOf(child, catalog)]);
}

/** The table itself, or the partitioned table that it is part of. */
export function rootOf(table: Table, catalog: Catalog): Table {
  const parent = table.partitionOf && tableByKey(catalog, table.partitionOf.parent);
  return parent ? rootOf(parent, catalog) : table;
}

/** The foreign keys that a new row must meet, its partitions' own included. */
export function foreignKeysOf(table: Table, catalog: Catalog): ForeignKey[] {
  const all = [table, ...partitionsOf(table, catalog)].flatMap(({ foreignKeys }) => foreignKeys);
  const parentOf = (key: ForeignKey): Table | undefined => {
    const parent = tableByKey(catalog, key.parent);
    return parent && rootOf(parent, catalog);
  };
  const isSame = (a: ForeignKey, b: ForeignKey): boolean =>
    a.columns.join() === b.columns.join() && parentOf(a) === parentOf(b);
  return all.filter((key, i) => all.findIndex((other) => isSame(key, other)) === i);
}

export function isRequired(table: Table, key: ForeignKey): boolean {
  return key.columns.every((name) => table.columns.find((column) => column.name === name)?.notNull);
}

/** Parents before children. A circle is cut at a foreign key that may be NULL, where it has one. */
export function parentsFirst(tables: Table[], catalog: Catalog): Table[] {
  const waiting = new Map(tables.map((table) => [table.key, { table, keys: foreignKeysOf(table, catalog) }]));
  const awaited = (key: string): ForeignKey[] =>
    (waiting.get(key)?.keys ?? []).filter(({ parent }) => parent !== key && waiting.has(parent));
  const isInCircle = (start: string, via: ForeignKey): boolean => {
    const reached = new Set([via.parent]);
    for (const key of reached) for (const { parent } of awaited(key)) reached.add(parent);
    return reached.has(start);
  };
  const order: Table[] = [];
  while (waiting.size > 0) {
    const left = [...waiting.values()].map(({ table }) => table);
    let next = left.filter(({ key }) => awaited(key).length === 0);
    if (next.length === 0) {
      const circling = left.filter(({ key }) => awaited(key).every((via) => isInCircle(key, via)));
      const isOptional = (table: Table): boolean => !awaited(table.key).some((via) => isRequired(table, via));
      next = [circling.find(isOptional) ?? circling[0] ?? (left[0] as Table)];
    }
    for (const table of next) waiting.delete(table.key);
    order.push(...next);
  }
  return order;
}

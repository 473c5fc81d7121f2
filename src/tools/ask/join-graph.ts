import type { Catalog, Table } from '../../sql/catalog.js';
import { stemsOf } from './words.js';

export interface Link {
  child: string;
  columns: string[];
  parent: string;
  parentColumns: string[];
  /** False when only the column's name suggests it. */
  declared: boolean;
}

/** The tables that a question can be about: a partition is spoken for by its parent. */
export function askableTables(catalog: Catalog): Table[] {
  return catalog.tables.filter((table) => !table.partitionOf);
}

function declaredLinks(catalog: Catalog): Link[] {
  const byKey = new Map(catalog.tables.map((table) => [table.key, table]));
  const top = (key: string): string => {
    const parent = byKey.get(key)?.partitionOf?.parent;
    return parent ? top(parent) : key;
  };
  const links = catalog.tables.flatMap(({ key, foreignKeys }) =>
    foreignKeys.map(({ columns, parent, parentColumns }) => ({
      child: top(key),
      columns,
      parent: top(parent),
      parentColumns,
      declared: true,
    })),
  );
  return [...new Map(links.map((link) => [JSON.stringify(link), link])).values()];
}

/** Foreign keys, and the joins that a name such as `customer_id` implies where none is declared. */
export function linksOf(catalog: Catalog): Link[] {
  const declared = declaredLinks(catalog);
  const stored = askableTables(catalog).filter(({ definition }) => definition === null);
  const byName = new Map(stored.map((table) => [stemsOf(table.name).join(), table]));
  const taken = new Set(declared.flatMap(({ child, columns }) => columns.map((column) => `${child}.${column}`)));
  const implied = stored.flatMap((table) =>
    table.columns.flatMap(({ name }) => {
      const parent = /(_id|Id)$/.test(name) && !taken.has(`${table.key}.${name}`) && byName.get(stemsOf(name).join());
      const key =
        parent && parent !== table && parent.columns.find((column) => column.name === 'id' || column.name === name);
      return parent && key
        ? { child: table.key, columns: [name], parent: parent.key, parentColumns: [key.name], declared: false }
        : [];
    }),
  );
  return [...declared, ...implied];
}

export function neighboursOf(links: Link[]): Map<string, Set<string>> {
  const neighbours = new Map<string, Set<string>>();
  for (const { child, parent } of links) {
    neighbours.set(child, (neighbours.get(child) ?? new Set<string>()).add(parent));
    neighbours.set(parent, (neighbours.get(parent) ?? new Set<string>()).add(child));
  }
  return neighbours;
}

/** The tables between `start` and the nearest of `goals`, or null when no path of `maxSteps` joins reaches one. */
export function pathTo(
  start: string,
  goals: Set<string>,
  neighbours: Map<string, Set<string>>,
  maxSteps: number,
): string[] | null {
  const paths = new Map([[start, [] as string[]]]);
  for (const [key, path] of paths) {
    if (path.length >= maxSteps) break;
    for (const next of neighbours.get(key) ?? []) {
      if (goals.has(next)) return path;
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return null;
}

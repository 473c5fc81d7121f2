import { tableByKey, type Catalog, type Table } from '../../sql/catalog.js';
import type { Dataset, Field, Model, TableModel } from '../search/model/model.js';

/** The name that a column of the head had on the base: its own, or that of a column which gave way to it in its place. */
function nameOnBase(name: string, now: Table, old: Table): string {
  const at = now.columns.findIndex((column) => column.name === name);
  const [was, is] = [old.columns[at], now.columns[at]];
  const has = ({ columns }: Table, wanted: string): boolean => columns.some((column) => column.name === wanted);
  return was && was.type === is?.type && !has(old, name) && !has(now, was.name) ? was.name : name;
}

/** The head's schema with what only the base has, so that one dataset can serve both. */
export function bothSchemas(base: Catalog, head: Catalog): Catalog {
  const tables = head.tables.map((table) => {
    const old = tableByKey(base, table.key);
    const kept = old ? table.columns.map(({ name }) => nameOnBase(name, table, old)) : [];
    const dropped = table.definition ? [] : (old?.columns.filter(({ name }) => !kept.includes(name)) ?? []);
    const keys = old?.foreignKeys.filter(({ columns }) => dropped.some(({ name }) => columns.includes(name))) ?? [];
    return dropped.length === 0
      ? table
      : { ...table, columns: [...table.columns, ...dropped], foreignKeys: [...table.foreignKeys, ...keys] };
  });
  return { ...head, tables: [...tables, ...base.tables.filter(({ key }) => !tableByKey(head, key))] };
}

/** A model of both schemas as one of them has it. Fields keep their places in a row. */
export class Projection {
  readonly model: Model;
  private readonly tables = new Map<TableModel, TableModel>();

  constructor(whole: Model, catalog: Catalog, head: Catalog) {
    for (const model of whole.tables) {
      const [table, now] = [tableByKey(catalog, model.table.key), tableByKey(head, model.table.key)];
      if (!table || table.definition) continue;
      const fields = model.fields.flatMap((field): Field[] => {
        const name = now ? nameOnBase(field.name, now, table) : field.name;
        const column = table.columns.find((one) => one.name === name && one.generated === null);
        return column ? [{ ...field, name, column }] : [];
      });
      this.tables.set(model, { ...model, table, fields });
    }
    for (const model of this.tables.values()) {
      const own = (fields: Field[], of = model): Field[] =>
        fields.flatMap(({ id }) => of.fields.filter((one) => one.id === id));
      model.keys = model.keys.map((key) => ({ ...key, fields: own(key.fields) }));
      model.links = model.links.flatMap((link) => {
        const [parent, fields] = [this.tables.get(link.parent), own(link.fields)];
        return parent && fields.length > 0
          ? { ...link, parent, fields, parentFields: own(link.parentFields, parent), tenants: [] }
          : [];
      });
    }
    const views = catalog.tables.filter(({ kind }) => kind === 'materialized');
    const afterLoad = whole.afterLoad.filter((sql) => views.some(({ sqlName }) => sql.endsWith(sqlName)));
    this.model = { ...whole, tables: [...this.tables.values()], afterLoad };
  }

  of({ rows, params }: Dataset): Dataset {
    return {
      params,
      rows: rows.flatMap((row) => {
        const table = this.tables.get(row.table);
        return table ? { ...row, table } : [];
      }),
    };
  }
}

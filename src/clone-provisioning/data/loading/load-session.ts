import type { Cell } from '../../../schemas/rows.js';
import { uniqueKeys, type Catalog, type Column, type Table } from '../../../sql/catalog.js';
import { quoteName } from '../../../sql/quote.js';
import type { Guard } from '../../dialect.js';
import type { Clone } from '../../engine.js';
import { refusalOf, runTogether } from './attempt.js';
import { dataError } from './data-errors.js';
import { applyGuards, guardsOn } from './table-guards.js';
import { partitionsOf } from './table-order.js';
import { spelling } from '../../../sql/spelling.js';

/** Where a table's rows came from. `findLine` reads the file again, so it is called only to word an error. */
export interface RowOrigin {
  path: string;
  findLine?(columns: string[], values: Cell[]): Promise<number | null>;
}

export function storedColumns(table: Table): Column[] {
  return table.columns.filter(({ generated }) => generated === null);
}

/** One load of the user's data. It lifts what would refuse good rows in the wrong order, and puts it all back. */
export class LoadSession {
  readonly notes: string[] = [];
  private readonly lifted = new Set<Guard>();
  private readonly origins = new Map<Table, RowOrigin[]>();
  private readonly opened = new Set<Table>();
  private readonly mergeBack: string[] = [];

  constructor(
    readonly clone: Clone,
    readonly catalog: Catalog,
    private readonly guards: Guard[],
  ) {}

  /** Lifts the guards of one kind, on one table or on all. False when none was left to lift. */
  async lift(kind: Guard['kind'], table?: Table): Promise<boolean> {
    const own = table ? guardsOn(table, this.guards, this.catalog) : this.guards;
    const guards = own.filter((guard) => guard.kind === kind && !this.lifted.has(guard));
    await applyGuards(this.clone, guards, 'lift');
    for (const guard of guards) this.lifted.add(guard);
    return guards.length > 0;
  }

  noteOrigin(table: Table, origin: RowOrigin): void {
    this.origins.set(table, [...(this.origins.get(table) ?? []), origin]);
  }

  /**
   * Readies a table for an export of its rows. An export already holds what triggers did, unless it leaves columns
   * for them to fill. It may also repeat rows that the schema inserts, so those are set aside until the end.
   */
  async openTable(table: Table, columns: Column[], schemaRows: 'keep' | 'replace'): Promise<void> {
    if (this.clone.dialect.can.triggers && table.kind === 'view') return;
    await this.lift('foreign key');
    if (columns.length < storedColumns(table).length && schemaRows === 'keep') return;
    await this.lift('trigger', table);
    const family = [table, ...partitionsOf(table, this.catalog)];
    const isNew = !family.some((one) => this.opened.has(one) || this.origins.has(one));
    for (const one of family) this.opened.add(one);
    const only = table.inherited && table.kind === 'table' ? `ONLY ${table.sqlName}` : table.sqlName;
    if (!isNew || (await this.clone.query(`SELECT 1 FROM ${only} LIMIT 1`)).rows.length === 0) return;
    const names = storedColumns(table)
      .map(({ name }) => quoteName(name))
      .join(', ');
    const aside = `querydoc_schema_rows_${this.mergeBack.length}`;
    const copy = schemaRows === 'keep' ? [`CREATE TEMP TABLE ${aside} AS SELECT ${names} FROM ${only}`] : [];
    // DuckDB refuses while other rows refer to these. They then stay where they are.
    if ((await refusalOf(runTogether(this.clone, [...copy, `DELETE FROM ${only}`]))) || schemaRows === 'replace')
      return;
    const key = uniqueKeys(table)[0]?.map(quoteName) ?? [names];
    const canSkip = uniqueKeys(table).length > 0 && !table.indexes.some(({ deferrable }) => deferrable);
    this.mergeBack.push(
      `INSERT INTO ${table.sqlName} (${names}) ${this.clone.dialect.overrideIdentity} SELECT * FROM ${aside}
       WHERE ${spelling().rowText(key)} NOT IN (SELECT ${spelling().rowText(key)} FROM ${only}) ${canSkip ? 'ON CONFLICT DO NOTHING' : ''};
       DROP TABLE ${aside}`,
    );
  }

  /** Puts back all that was lifted. Adding a foreign key checks every row against it. */
  async close(): Promise<void> {
    for (const sql of this.mergeBack) await runTogether(this.clone, [sql]);
    const lifted = [...this.lifted];
    for (const guard of lifted.filter(({ kind }) => kind === 'foreign key')) {
      const error = await refusalOf(runTogether(this.clone, [guard.restore]));
      if (error) throw dataError(await this.placeOfOrphan(guard), error);
    }
    await applyGuards(
      this.clone,
      lifted.filter(({ kind }) => kind !== 'foreign key'),
      'restore',
    );
  }

  private async placeOfOrphan(guard: Guard): Promise<string> {
    const table = this.catalog.tables.find(({ schema, name }) => schema === guard.schema && name === guard.table);
    const key = table?.foreignKeys.find(({ name }) => name === guard.name);
    const parent = this.catalog.tables.find((one) => one.key === key?.parent);
    if (!table || !key || !parent) return `The data for ${guard.table}`;
    const own = key.columns.map((name) => `c.${quoteName(name)}`).join(', ');
    const theirs = key.parentColumns.map((name) => `p.${quoteName(name)}`).join(', ');
    const { rows } = await runTogether(this.clone, [
      `SELECT ${own} FROM ${table.sqlName} c WHERE ${key.columns.map((name) => `c.${quoteName(name)} IS NOT NULL`).join(' AND ')}
       AND NOT EXISTS (SELECT 1 FROM ${parent.sqlName} p WHERE (${theirs}) = (${own})) ORDER BY ${this.clone.dialect.storedOrder} LIMIT 1`,
    ]);
    const origins = [...this.origins]
      .filter(
        ([one]) => one === table || one.partitionOf?.parent === table.key || table.partitionOf?.parent === one.key,
      )
      .flatMap(([, some]) => some);
    for (const origin of origins) {
      const line = await origin.findLine?.(key.columns, rows[0] ?? []);
      if (line) return `${origin.path}:${line}`;
    }
    return origins[0]?.path ?? `The data for ${table.key}`;
  }
}

import {
  tableByKey,
  uniqueKeys,
  type Catalog,
  type Column,
  type ForeignKey,
  type Table,
} from '../../../sql/catalog.js';
import type { SqlDialect } from '../../../sql/dialect.js';
import { quoteName } from '../../../sql/quote.js';
import { isRequired } from '../loading/table-order.js';
import { plainName } from './column-brief.js';
import { IS_MODEL_ROW } from './column-values.js';
import { chance, ROW, type Draw } from './dice.js';

const TENANT_KEY = /^(tenant|org|organi[sz]ation|workspace|company|account|team|project|site|shop|store)_id$/;

/** Columns that a row shares with its parent by name, though no constraint says so. */
export function tenantColumns(table: Table, key: ForeignKey, parent: Table): string[] {
  const isShared = (column: Column): boolean =>
    parent.columns.some(
      ({ name, notNull, baseType }) => name === column.name && notNull && baseType === column.baseType,
    );
  return table.columns
    .filter(
      (column) => TENANT_KEY.test(plainName(column)) && column.notNull && column.generated === null && isShared(column),
    )
    .map(({ name }) => name)
    .filter((name) => !key.columns.includes(name) && !key.parentColumns.includes(name));
}

/** Joins each row being made to one row of each parent. */
export class ParentLinks {
  readonly joins: string[] = [];
  /** Conditions that hold for the rows that found all the parents that they need. */
  readonly found: string[] = [];
  /** SQL for each column that a parent has decided. */
  readonly values = new Map<string, string>();

  constructor(
    private readonly dialect: SqlDialect,
    private readonly catalog: Catalog,
    private readonly table: Table,
    private readonly draw: Draw,
  ) {}

  /** Columns that an earlier parent decided narrow the choice. `isNull` leaves the key's nullable columns so. */
  link(key: ForeignKey, isNull: string, tenants: string[]): void {
    const parent = tableByKey(this.catalog, key.parent) as Table;
    const alias = `p${this.joins.length}`;
    const pairs = [...key.columns, ...tenants].map((name, i) => ({
      name,
      theirs: quoteName(key.parentColumns[i] ?? name),
      as: `c${i}`,
      decided: this.values.get(name),
    }));
    const shared = pairs.filter(({ decided }) => decided);
    const groups = shared.map(({ theirs }) => theirs).join(', ');
    const source = `${parent.inherited ? 'ONLY ' : ''}${parent.sqlName} WHERE ${pairs.map(({ theirs }) => `${theirs} IS NOT NULL`).join(' AND ')}`;
    const list = (some: typeof pairs): string => some.map(({ theirs, as }) => `${theirs} AS ${as}, `).join('');
    const matches = (side: string): string[] => shared.map(({ as, decided }) => `${side}.${as} = ${decided}`);
    this.joins.push(`
      LEFT JOIN (SELECT ${list(shared)}count(*) AS m FROM ${source} ${groups && `GROUP BY ${groups}`}) AS ${alias}s
        ON ${matches(`${alias}s`).join(' AND ') || 'true'}
      LEFT JOIN (SELECT ${list(pairs)}row_number() OVER (${groups && `PARTITION BY ${groups}`} ORDER BY ${this.dialect.storedOrder}) AS n FROM ${source}) AS ${alias}
        ON ${[...matches(alias), `${alias}.n = ${this.choice(key, `coalesce(nullif(${alias}s.m, 0), 1)`, shared.length > 0)}`].join(' AND ')}`);
    const open = pairs.filter(({ decided }) => !decided);
    const isNullable = (name: string): boolean =>
      this.table.columns.some((column) => column.name === name && !column.notNull);
    for (const { name, as } of open)
      this.values.set(
        name,
        isNullable(name) ? `CASE WHEN ${isNull} THEN NULL ELSE ${alias}.${as} END` : `${alias}.${as}`,
      );
    const excuses = key.columns.filter(isNullable).map((name) => `${this.values.get(name)} IS NULL`);
    if (open.every(({ name }) => !isNullable(name)) || isRequired(this.table, key))
      this.found.push(`(${[`${alias}.n IS NOT NULL`, ...excuses].join(' OR ')})`);
  }

  /** The number of the parent, out of `count`. A tenth of the parents get more children, and a tenth get none. */
  private choice(key: ForeignKey, count: string, isNarrowed: boolean): string {
    const isOneToOne = uniqueKeys(this.table).some((names) => names.every((name) => key.columns.includes(name)));
    if (isOneToOne && !isNarrowed) return `CASE WHEN ${ROW} % 10 > 0 THEN ${ROW} END`;
    const tenths = (some: number): string => `CAST(ceil(${count} * CAST(0.${some} AS float8)) AS bigint)`;
    const label = key.columns.join();
    return `1 + CASE WHEN ${IS_MODEL_ROW} THEN (${ROW} - 1) % ${count}
      WHEN ${chance(this.draw, `popular ${label}`, 0.3)} THEN ${this.draw(label, tenths(1))} ELSE ${this.draw(label, tenths(9))} END`;
  }
}

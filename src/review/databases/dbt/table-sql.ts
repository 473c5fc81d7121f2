import type { InferredColumn } from '../../../clone-provisioning/data/infer-schema.js';
import { quoted } from '../../../clone-provisioning/data/loading/match-names.js';
import type { Rule } from '../../../discovery/dbt/project.js';
import type { Build } from './build.js';
import { placeOf, relationOf } from './model-sql.js';

/** A table that the change leaves alone, and what the project promises of it. */
export interface InputTable {
  name: string;
  columns: InferredColumn[];
  keys: string[][];
  rules: Rule[];
}

/** Where case counts, a name keeps it only if some model reads it in quotes. */
export function spelledAsRead({ warehouse, graph }: Build, name: string): string {
  if (!warehouse.keepsCase || name === name.toLowerCase()) return name.toLowerCase();
  const isQuoted = [graph.base, graph.head].some(({ models }) =>
    [...models.values()].some(({ sql }) => sql.includes(quoted(name))),
  );
  return isQuoted ? name : name.toLowerCase();
}

export function tableSql(
  { schema, table }: ReturnType<typeof placeOf>,
  columns: InferredColumn[],
  constraints: string[] = [],
): string {
  const parts = [...columns.map(({ name, type }) => `${quoted(name)} ${type}`), ...constraints];
  return `CREATE SCHEMA IF NOT EXISTS ${quoted(schema)}; CREATE TABLE ${quoted(schema)}.${quoted(table)} (${parts.join(', ')});`;
}

/** The column that a test names, which may be written in quotes. */
export function columnOf({ columns }: Pick<InputTable, 'columns'>, written: string): InferredColumn | undefined {
  const bare = written.replace(/^["`](.*)["`]$/, '$1').toLowerCase();
  return columns.find(({ name }) => name.toLowerCase() === bare);
}

/** A foreign key needs a parent that exists already, is unique, and has the same type. DuckDB also needs one schema. */
function foreignKey(build: Build, table: InputTable, rule: Rule, earlier: InputTable[]): string[] {
  const parent = rule.kind === 'relationships' && earlier.find(({ name }) => name === rule.parent);
  if (!parent || placeOf(build, null, parent.name).schema !== placeOf(build, null, table.name).schema) return [];
  const [from, to] = [columnOf(table, rule.columns[0] ?? ''), columnOf(parent, rule.parentColumn)];
  if (!from || from.type !== to?.type || !parent.keys.some((key) => key.join() === to.name)) return [];
  return [`FOREIGN KEY (${quoted(from.name)}) REFERENCES ${relationOf(build, null, parent.name)} (${quoted(to.name)})`];
}

/** A table whose constraints are its tests. Its foreign keys lead only to the tables in `earlier`. */
export function constrainedSql(build: Build, table: InputTable, earlier: InputTable[]): string {
  const rulesOn = (column: InferredColumn): Rule[] =>
    table.rules.filter(({ columns: [name = ''] }) => columnOf(table, name) === column);
  const columns = table.columns.map((column) => {
    const isRequired = rulesOn(column).some(({ kind }) => kind === 'not_null');
    const checks = rulesOn(column).flatMap((rule) =>
      rule.kind === 'accepted_values' && rule.values.length > 0
        ? ` CHECK (${quoted(column.name)} IN (${rule.values.join(', ')}))`
        : [],
    );
    return { ...column, type: `${column.type}${isRequired ? ' NOT NULL' : ''}${checks.join('')}` };
  });
  const keys = table.keys.map((key) => `UNIQUE (${key.map(quoted).join(', ')})`);
  const links = table.rules.flatMap((rule) => foreignKey(build, table, rule, earlier));
  return tableSql(placeOf(build, null, table.name), columns, [...new Set([...keys, ...links])]);
}

/** Parents before their children, as far as no circle prevents it. */
export function inCreationOrder(tables: InputTable[]): InputTable[] {
  const [seen, order] = [new Set<InputTable>(), [] as InputTable[]];
  const visit = (table: InputTable): void => {
    if (seen.has(table)) return;
    seen.add(table);
    tables
      .filter(({ name }) => table.rules.some((rule) => rule.kind === 'relationships' && rule.parent === name))
      .forEach(visit);
    order.push(table);
  };
  tables.forEach(visit);
  return order;
}

import type { Catalog, Table, UnvalidatedConstraint } from '../../sql/catalog.js';

function isOn({ table, expression }: UnvalidatedConstraint, { key, partitionOf, columns }: Table): boolean {
  if (table === null) return columns.some(({ domainChecks }) => domainChecks.includes(expression ?? ''));
  return table === key || table === partitionOf?.parent;
}

/** The NOT VALID constraints that old rows of these tables may break. */
export function unvalidatedOn(tables: Table[], { unvalidated = [] }: Catalog): UnvalidatedConstraint[] {
  return unvalidated.filter((constraint) => tables.some((table) => isOn(constraint, table)));
}

/** The catalog as it is while these constraints are dropped. */
export function withoutConstraints(catalog: Catalog, constraints: UnvalidatedConstraint[]): Catalog {
  if (constraints.length === 0) return catalog;
  const tables = catalog.tables.map((table) => {
    const own = constraints.filter((constraint) => isOn(constraint, table));
    const stays = ({ name }: { name: string }): boolean => !own.some((one) => one.name === name);
    const columns = table.columns.map((column) => ({
      ...column,
      notNull: column.notNull && !own.some(({ notNull }) => notNull === column.name),
      domainChecks: column.domainChecks.filter((check) => !own.some(({ expression }) => expression === check)),
    }));
    return { ...table, columns, checks: table.checks.filter(stays), foreignKeys: table.foreignKeys.filter(stays) };
  });
  return { ...catalog, tables };
}

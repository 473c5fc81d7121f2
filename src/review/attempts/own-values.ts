import { columnsIn } from '../../clone-provisioning/data/generate/mentions.js';
import { SqlError } from '../../clone-provisioning/engine.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import { findTable, type Catalog, type Column, type Table } from '../../sql/catalog.js';
import { tryParse, tryParseExpression, type Node } from '../../sql/parse.js';
import { as, findAll, literalText, withoutCasts } from '../../sql/walk.js';
import { runOnce } from './run-once.js';

/** What an INSERT or an UPDATE stores. */
interface Assignment {
  table: Table;
  /** Its expression for a column in each row. Empty when the statement alone doesn't say. */
  valuesOf(column: Column): (Node | null | undefined)[];
}

const isConstant = (node: Node | null | undefined): boolean => node === null || !!as(withoutCasts(node), 'A_Const');
const isNull = (node: Node | null | undefined): boolean =>
  node === null || (isConstant(node) && literalText(node) === null);
const targetsOf = (list: Node[] = []): { name?: string; val?: Node }[] => list.map((one) => as(one, 'ResTarget') ?? {});

/** Null stands for the NULL of a column that is left out and has no default. */
function leftOut({ default: value, identity, generated }: Column): (Node | null | undefined)[] {
  return identity || generated ? [] : [value === null ? null : (tryParseExpression(value) ?? undefined)];
}

function assignmentsIn(sql: string, catalog: Catalog): Assignment[] {
  const tree = tryParse(sql);
  const tableOf = ({ relname = '', schemaname }: { relname?: string; schemaname?: string } = {}): Table[] =>
    [findTable(catalog, relname, schemaname) ?? []].flat();
  const updates = findAll(tree, 'UpdateStmt').flatMap(({ relation, targetList }) =>
    tableOf(relation).map((table): Assignment => ({
      table,
      valuesOf: (column) => targetsOf(targetList).flatMap(({ name, val }) => (name === column.name ? [val] : [])),
    })),
  );
  const inserts = findAll(tree, 'InsertStmt').flatMap(({ relation, cols, selectStmt, onConflictClause }) =>
    tableOf(relation).map((table): Assignment => {
      const { valuesLists, targetList } = as(selectStmt, 'SelectStmt') ?? {};
      const rows = valuesLists?.map((list) => as(list, 'List')?.items ?? []) ?? [
        targetsOf(targetList).map(({ val }) => val),
      ];
      const listed = (cols ? targetsOf(cols) : table.columns.slice(0, valuesLists && rows[0]?.length)).map(
        ({ name }) => name,
      );
      const valuesOf: Assignment['valuesOf'] = (column) => {
        if (targetsOf(onConflictClause?.targetList).some(({ name }) => name === column.name)) return [];
        if (!listed.includes(column.name)) return leftOut(column);
        return rows.map((row) => (row.length === listed.length ? row[listed.indexOf(column.name)] : undefined));
      };
      return { table, valuesOf };
    }),
  );
  return [...updates, ...inserts];
}

/** The NOT NULL columns and the CHECKs whose outcome the statement's own text decides, unless a trigger steps in. */
function decidedBy({ table, valuesOf }: Assignment): { columns: string[]; checks: string[] } {
  const isFixed = (name: string): boolean => {
    const values = table.columns.filter((column) => column.name === name).flatMap(valuesOf);
    return values.length > 0 && values.every(isConstant);
  };
  return {
    columns: table.columns.filter((column) => column.notNull && valuesOf(column).some(isNull)).map(({ name }) => name),
    checks: table.checks.filter(({ expression }) => columnsIn(expression).every(isFixed)).map(({ name }) => name),
  };
}

const hasNoTrigger = ({ table }: Assignment): boolean => table.triggers.length === 0;

/** Whether running a write could show that it always fails. A plan does not. */
export function mayFailOnOwnValues(sql: string, catalog: Catalog): boolean {
  return assignmentsIn(sql, catalog).some(
    (one) => hasNoTrigger(one) && Object.values(decidedBy(one)).flat().length > 0,
  );
}

/** Whether this error comes from the write's own constants and omissions, and so from any parameters. */
export function failsOnOwnValues({ kind, fields }: SqlError, sql: string, catalog: Catalog): boolean {
  return assignmentsIn(sql, catalog)
    .filter((one) => hasNoTrigger(one) && one.table.name === fields.table)
    .map(decidedBy)
    .some(({ columns, checks }) =>
      kind === 'not_null'
        ? columns.includes(fields.column ?? '')
        : kind === 'check' && checks.includes(fields.constraint ?? ''),
    );
}

/** A write that leaves a required column NULL is planned without complaint, so it is run. */
export async function leftOutColumn(testbed: Testbed, sql: string): Promise<SqlError | null> {
  const { catalog } = testbed;
  for (const assignment of assignmentsIn(sql, catalog)) {
    const { table, valuesOf } = assignment;
    const column = table.columns.find((one) => one.notNull && valuesOf(one).includes(null));
    if (!column || table.definition) continue;
    const error = await testbed.withSchema((clone) => runOnce(clone, catalog, sql));
    if (error?.fields.column === column.name) return error;
    // The run stopped short of the column, or inserted nothing. Only a trigger could still fill it in.
    const message = `column "${column.name}" of relation "${table.name}" is NOT NULL and has no default`;
    if (hasNoTrigger(assignment)) return new SqlError(message, 'not_null');
  }
  return null;
}

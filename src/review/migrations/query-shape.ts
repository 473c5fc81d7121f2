import { SqlError, type Clone, type ResultColumn } from '../../clone-provisioning/engine.js';
import { rolledBack } from '../../clone-provisioning/rolled-back.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import { findTable, type Catalog, type Column } from '../../sql/catalog.js';
import { tryParse } from '../../sql/parse.js';
import { as, findAll } from '../../sql/walk.js';
import { explain, planNodes, type Plan } from '../../verify/statement/plan.js';
import { sampleParams } from '../../verify/statement/sample-params.js';
import { withParamTypes } from '../statements/param-types.js';

/** How a statement fares on one schema. */
export interface QueryShape {
  plan: Plan;
  columns: ResultColumn[];
  /** How it would reach its rows if its tables were large. */
  access: string;
}

export type Outcome = QueryShape | SqlError;

const isRequired = (column: Column): boolean =>
  column.notNull && column.default === null && !column.identity && !column.generated;

/** An INSERT that leaves out a required column is planned without complaint, so it is run. */
async function checkRequiredColumns(clone: Clone, catalog: Catalog, sql: string): Promise<void> {
  for (const { relation, cols, selectStmt } of findAll(tryParse(sql), 'InsertStmt')) {
    const table = findTable(catalog, relation?.relname ?? '', relation?.schemaname);
    const width = as(as(selectStmt, 'SelectStmt')?.valuesLists?.[0], 'List')?.items?.length;
    const given =
      cols?.map((col) => as(col, 'ResTarget')?.name) ?? table?.columns.slice(0, width).map(({ name }) => name);
    const missing = table?.columns.find((column) => isRequired(column) && !given?.includes(column.name));
    if (!table || !missing || table.definition) continue;
    const [params] = await sampleParams(clone, catalog, sql, 1);
    const [result] = await rolledBack(clone, () => clone.batch([{ sql, params: params ?? [] }]));
    if (result instanceof SqlError && result.fields.column === missing.name) throw result;
    // The run stopped short of the column, or inserted nothing. Only a trigger could still fill it in.
    if (table.triggers.length === 0 && (result instanceof SqlError || result?.count === 0))
      throw new SqlError(
        `column "${missing.name}" of relation "${table.name}" is NOT NULL and has no default`,
        '23502',
      );
  }
}

async function accessOf(clone: Clone, catalog: Catalog, sql: string): Promise<string> {
  if (clone.dialect !== 'postgres') return '';
  const plan = await rolledBack(clone, async () => {
    await clone.query('SET LOCAL enable_seqscan = off');
    return explain(clone, sql);
  });
  // An index may be made anew under its old name.
  const indexes = catalog.tables.flatMap((table) => table.indexes);
  const definitionOf = (index: string | null): string | undefined =>
    indexes.find(({ name }) => name === index)?.definition;
  return JSON.stringify(
    planNodes(plan).map(({ type, table, index, conditions }) => [type, table, definitionOf(index), conditions]),
  );
}

async function shapeOf(clone: Clone, catalog: Catalog, sql: string): Promise<Outcome> {
  try {
    const plan = await explain(clone, sql);
    await checkRequiredColumns(clone, catalog, sql);
    return { plan, columns: (await clone.describe(sql)).columns, access: await accessOf(clone, catalog, sql) };
  } catch (error) {
    if (error instanceof SqlError) return error;
    throw error;
  }
}

/** Plans each statement on a testbed's schema. */
export async function shapesOn(testbed: Testbed, statements: string[]): Promise<Map<string, Outcome>> {
  const outcomes = new Map<string, Outcome>();
  if (statements.length === 0) return outcomes;
  await testbed.withSchema(async (clone) => {
    for (const sql of new Set(statements)) {
      const outcome = await shapeOf(clone, testbed.catalog, sql);
      const typed = outcome instanceof SqlError && sql.includes('$') ? await withParamTypes(clone, sql) : null;
      outcomes.set(sql, typed ? await shapeOf(clone, testbed.catalog, typed) : outcome);
    }
  });
  return outcomes;
}

import type { Catalog, Column, FunctionFacts, Index, Table } from '../../../sql/catalog.js';
import { tokenize, tryParseExpression } from '../../../sql/parse.js';
import { quoteName } from '../../../sql/quote.js';
import { as, lastName } from '../../../sql/walk.js';
import type { Clone } from '../../engine.js';
import { readTypeName } from '../../../sql/dialects/duckdb/type-names.js';

interface Owned {
  schema_name: string;
  table_name: string;
}
interface RawTable extends Owned {
  comment: string | null;
  view_sql: string | null;
}
interface RawColumn extends Owned {
  column_name: string;
  data_type: string;
  is_nullable: boolean;
  column_default: string | null;
  generation_expression: string | null;
  comment: string | null;
}
interface RawConstraint extends Owned {
  constraint_type: string;
  constraint_name: string;
  constraint_text: string;
  expression: string | null;
  constraint_column_names: string[];
  referenced_table: string | null;
  referenced_column_names: string[];
}
interface RawIndex extends Owned {
  index_name: string;
  is_unique: boolean;
  keys: string[] | null;
  sql: string;
}

const OWN = 'database_name = current_database()';
const TABLES = `
  SELECT schema_name, table_name, comment, NULL AS view_sql FROM duckdb_tables() WHERE ${OWN}
  UNION ALL SELECT schema_name, view_name, comment, sql FROM duckdb_views() WHERE ${OWN} AND NOT internal ORDER BY 1, 2`;
const FUNCTIONS = `
  SELECT * FROM (
    SELECT function_name AS name, coalesce(bool_or(stability = 'VOLATILE'), false) AS volatile, bool_and(internal) AS "builtIn",
      bool_or(function_type = 'aggregate') AS aggregate,
      bool_and(function_type IN ('table', 'table_macro')) AS "returnsSet",
      string_agg(macro_definition, ';') FILTER (NOT internal) AS body
    FROM duckdb_functions() GROUP BY 1)
  WHERE volatile OR aggregate OR "returnsSet" OR NOT "builtIn"`;

function columnOf(raw: RawColumn): Column {
  const { baseType, isArray } = readTypeName(raw.data_type);
  const [, precision, scale] = /^DECIMAL\((\d+),(\d+)\)/.exec(raw.data_type) ?? [];
  const labels = baseType === 'enum' ? tokenize(raw.data_type).filter(({ kind }) => kind === 'string') : null;
  return {
    name: raw.column_name,
    type: raw.data_type,
    baseType,
    isArray,
    ...(isArray && { inBrackets: true }),
    notNull: !raw.is_nullable,
    default: raw.generation_expression ? null : raw.column_default,
    identity: null,
    generated: raw.generation_expression || null,
    enumValues: labels?.map(({ text }) => text.slice(1, -1).replaceAll("''", "'")) ?? null,
    domainChecks: [],
    maxLength: null,
    precision: precision ? Number(precision) : null,
    scale: scale ? Number(scale) : null,
    comment: raw.comment,
  };
}

function indexOf(facts: Pick<Index, 'name' | 'columns' | 'expressions' | 'unique' | 'primary' | 'definition'>): Index {
  return { ...facts, exclusion: false, deferrable: false, nullsNotDistinct: false, predicate: null, method: 'art' };
}

function indexesOf(constraints: RawConstraint[], created: RawIndex[]): Index[] {
  const keys = ['PRIMARY KEY', 'UNIQUE'].flatMap((type) => constraints.filter((one) => one.constraint_type === type));
  return [
    ...keys.map(
      ({
        constraint_name: name,
        constraint_column_names: columns,
        constraint_type: type,
        constraint_text: definition,
      }) =>
        indexOf({
          name,
          columns,
          expressions: columns.map(quoteName),
          unique: true,
          primary: type === 'PRIMARY KEY',
          definition,
        }),
    ),
    ...created.map(({ index_name: name, is_unique: unique, keys: expressions, sql: definition }) => {
      const columns = (expressions ?? []).map(
        (key) => lastName(as(tryParseExpression(key), 'ColumnRef')?.fields) || null,
      );
      return indexOf({ name, columns, expressions: expressions ?? [], unique, primary: false, definition });
    }),
  ];
}

/** What follows the AS of CREATE VIEW. */
function viewQuery(sql: string): string {
  const keyword = tokenize(sql).find(({ text }) => text === 'AS');
  return sql.slice(keyword?.end).trim().replace(/;$/, '');
}

async function readObjects<T>(clone: Clone, sql: string): Promise<T[]> {
  const { rows } = await clone.query(`SELECT to_json(found) FROM (${sql}) AS found`);
  return rows.map(([json]) => JSON.parse(json ?? '') as T);
}

/** The catalog without its functions, which take the longest to list. */
export async function readDuckTables(clone: Clone): Promise<Omit<Catalog, 'functions'>> {
  const read = <T>(sql: string): Promise<T[]> => readObjects<T>(clone, sql);
  const [{ path } = { path: [] }] = await read<{ path: string[] }>(
    "SELECT [current_schema()] || current_schemas(false) || ['main'] AS path",
  );
  const columns = await read<RawColumn>(`FROM duckdb_columns() WHERE ${OWN} AND NOT internal ORDER BY column_index`);
  const constraints = await read<RawConstraint>(`FROM duckdb_constraints() WHERE ${OWN} ORDER BY constraint_index`);
  const indexes = await read<RawIndex>(
    `SELECT *, TRY_CAST(expressions AS text[]) AS keys FROM duckdb_indexes() WHERE ${OWN}`,
  );
  const tables = (await read<RawTable>(TABLES)).map(
    ({ schema_name: schema, table_name: name, comment, view_sql }): Table => {
      const own = <T extends Owned>(all: T[]): T[] =>
        all.filter((one) => one.schema_name === schema && one.table_name === name);
      const ofType = (type: string): RawConstraint[] => own(constraints).filter((one) => one.constraint_type === type);
      // A foreign key can't leave its schema.
      const keyOf = (table: string): string => (schema === path[0] ? table : `${schema}.${table}`);
      return {
        key: keyOf(name),
        schema,
        name,
        sqlName: `${quoteName(schema)}.${quoteName(name)}`,
        kind: view_sql === null ? 'table' : 'view',
        columns: own(columns).map(columnOf),
        indexes: indexesOf(own(constraints), own(indexes)),
        foreignKeys: ofType('FOREIGN KEY').map((key) => ({
          name: key.constraint_name,
          columns: key.constraint_column_names,
          parent: keyOf(
            columns.find((one) => one.table_name.toLowerCase() === key.referenced_table?.toLowerCase())?.table_name ??
              '',
          ),
          parentColumns: key.referenced_column_names,
          deferrable: false,
          validated: true,
          onDelete: 'no action',
        })),
        checks: ofType('CHECK').map((check) => ({
          name: check.constraint_name,
          expression: check.expression ?? 'true',
          validated: true,
        })),
        triggers: [],
        partitionKey: null,
        partitionOf: null,
        inherited: false,
        rowSecurity: false,
        definition: view_sql && viewQuery(view_sql),
        comment,
      };
    },
  );
  return { searchPath: [...new Set(path)], tables };
}

export async function readDuckCatalog(clone: Clone): Promise<Catalog> {
  const found = await readObjects<FunctionFacts & { name: string }>(clone, FUNCTIONS);
  const functions = Object.fromEntries(found.map(({ name, ...facts }) => [name, facts]));
  return { ...(await readDuckTables(clone)), functions };
}

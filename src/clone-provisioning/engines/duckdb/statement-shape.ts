import {
  DuckDBTypeId,
  StatementType,
  type DuckDBConnection,
  type DuckDBPreparedStatement,
  type DuckDBResult,
  type DuckDBType,
} from '@duckdb/node-api';
import { lexemeAt } from '../../../sql/lex.js';
import type { ResultColumn } from '../../engine.js';
import type { Replies } from './messages.js';
import { shortTypeName } from '../../../sql/dialects/duckdb/type-names.js';

/** With DuckDB's own type names; null for what it leaves open until values are bound. */
interface Shape {
  params: (string | null)[];
  columns: ResultColumn[] | null;
}

const WRITES = ['INSERT', 'UPDATE', 'DELETE', 'MERGE_INTO', 'CREATE', 'ALTER', 'DROP', 'EXPLAIN', 'TRANSACTION', 'SET'];
const LIKELY_TYPES = ['VARCHAR', 'INTEGER', 'INTEGER[]', 'VARCHAR[]', 'TIMESTAMP', 'INTERVAL'];
const fullName = (type: DuckDBType): string => type.alias ?? type.toString();

export function columnsOf(source: DuckDBResult | DuckDBPreparedStatement): ResultColumn[] {
  return Array.from({ length: source.columnCount }, (_, i) => ({
    name: source.columnName(i),
    type: shortTypeName(fullName(source.columnType(i))),
  }));
}

async function prepare(connection: DuckDBConnection, sql: string): Promise<Shape> {
  const statements = await connection.extractStatements(sql);
  // A PIVOT first makes a temporary type of its column names.
  for (let i = 0; i < statements.count - 1; i++) await (await statements.prepare(i)).run();
  const prepared = await statements.prepare(statements.count - 1);
  try {
    const params = Array.from({ length: prepared.parameterCount }, (_, i) =>
      prepared.parameterTypeId(i + 1) === DuckDBTypeId.INVALID ? null : fullName(prepared.parameterType(i + 1)),
    );
    const isQuery = !WRITES.includes(StatementType[prepared.statementType] ?? '');
    if (prepared.columnTypeId(0) === DuckDBTypeId.INVALID) return { params, columns: isQuery ? null : [] };
    return { params, columns: !isQuery && /^(Count|Success)$/.test(prepared.columnName(0)) ? [] : columnsOf(prepared) };
  } finally {
    prepared.destroySync();
  }
}

function replaceParams(sql: string, replace: (index: number) => string): string {
  let text = '';
  for (let at = 0; at < sql.length;) {
    const param = sql[at] === '$' ? /^\$\d+/.exec(sql.slice(at, at + 8))?.[0] : undefined;
    const end = param ? at + param.length : lexemeAt(sql, at).end;
    text += param ? replace(Number(param.slice(1)) - 1) : sql.slice(at, end);
    at = end;
  }
  return text;
}

/** One parameter that it can't type makes DuckDB give up on the rest, so each is tried with the others left out. */
async function typeAlone(connection: DuckDBConnection, sql: string, index: number): Promise<string> {
  const standingAs = (text: string): Promise<Shape | null> =>
    prepare(
      connection,
      replaceParams(sql, (other) => (other === index ? text : 'NULL')),
    ).catch(() => null);
  const inferred = (await standingAs('$1'))?.params[0];
  if (inferred) return inferred;
  for (const type of LIKELY_TYPES) if (await standingAs(`CAST(NULL AS ${type})`)) return type;
  return 'VARCHAR';
}

/** A statement's parameter and column types. No row of its result is made. */
export async function shapeOf(connection: DuckDBConnection, sql: string): Promise<Replies['describe']> {
  const { params, columns } = await prepare(connection, sql);
  const types: string[] = [];
  for (const [index, type] of params.entries()) types.push(type ?? (await typeAlone(connection, sql, index)));
  const names = types.map(shortTypeName);
  if (columns) return { params: names, columns };
  const typed = replaceParams(sql, (index) => `CAST(NULL AS ${types[index]})`).replace(/[\s;]+$/, '');
  return { params: names, columns: columnsOf(await connection.run(`SELECT * FROM (${typed}\n) LIMIT 0`)) };
}

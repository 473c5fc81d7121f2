import type { Cell } from '../../../schemas/rows.js';
import type { Table } from '../../../sql/catalog.js';
import { duckdbSql } from '../../../sql/dialects/duckdb/duckdb-sql.js';
import { quoteName } from '../../../sql/quote.js';
import type { Dialect } from '../../dialect.js';
import { type Clone, SqlError } from '../../engine.js';
import type { PlanNode } from '../../plan.js';
import { type Raw, firstDocument, numberIn, parametersOf, queryAfter, textIn } from '../resources/json-plan.js';
import { describeDuckStatement } from './describe-statement.js';
import { readDuckCatalog } from './read-catalog.js';
import { plainQuery } from './read-syntax.js';

function duckNode(raw: Raw): PlanNode {
  const info = (raw.extra_info ?? {}) as Raw;
  const words = String(raw.name).trim().toLowerCase().split('_');
  return {
    type: words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join(' '),
    table: textIn(info.Table)?.split('.').at(-1) ?? null,
    index: null,
    relationship: null,
    conditions: [info.Conditions, info.Filters].flat().flatMap((condition) => textIn(condition) ?? []),
    cost: 0,
    estimatedRows: numberIn(info['Estimated Cardinality']),
    actual: null,
    children: ((raw.children ?? []) as Raw[]).map(duckNode),
  };
}

/** DuckDB has no setval, so its sequences are drawn from until they pass the keys. */
async function duckSequenceMoves(clone: Clone, tables: Table[]): Promise<string[]> {
  const moves: string[] = [];
  for (const { sqlName, columns } of tables)
    for (const { name, default: next } of columns.filter((column) => column.default?.startsWith('nextval('))) {
      const gap = `SELECT least(max(${quoteName(name)}) - (SELECT ${next}), 1e8)::bigint FROM ${sqlName}`;
      const [result] = await clone.batch([{ sql: gap }]);
      const count = Number(result instanceof SqlError ? 0 : result?.rows[0]?.[0]);
      if (count > 0) moves.push(`SELECT max(${next}) FROM range(${count})`);
    }
  return moves;
}

export const duckdb: Dialect = {
  ...duckdbSql,
  readCatalog: readDuckCatalog,
  async explain(clone, sql, { params, timeoutMs }) {
    const values = params ?? Array<Cell>(parametersOf(sql)).fill(null);
    return duckNode(firstDocument(await queryAfter(clone, 'EXPLAIN (FORMAT JSON) ', sql, values, timeoutMs)));
  },
  describe: describeDuckStatement,
  plainQuery,
  sequenceMoves: duckSequenceMoves,
};

import type { Row } from '../../../schemas/rows.js';
import { foldName } from '../../../sql/dialects/sqlite/lexer.js';
import { tryParse } from '../../../sql/parse.js';
import { quoteName } from '../../../sql/quote.js';
import { findAll } from '../../../sql/walk.js';
import { SqlError, type Clone } from '../../engine.js';
import type { ExplainOptions, Plan, PlanNode } from '../../plan.js';
import { queryAfter } from '../resources/json-plan.js';

const ACCESS = /^(SCAN|SEARCH) (.+?)(?: EXISTS)?(?: (?:USING|VIRTUAL TABLE) (.*?))?(?: \((.*)\))?(?: LEFT-JOIN)?$/s;
/** SQLite shows no costs. These are in PostgreSQL's units, for a row that is scanned and for a lookup. */
const [ROW_COST, LOOKUP_COST] = [0.02, 1];

/** A plan names a table by its alias, which may be one inside a view. */
async function tablesByAlias(clone: Clone, sql: string): Promise<Map<string, string>> {
  const { rows } = await clone.query(
    "SELECT name, iif(type = 'view', sql) FROM sqlite_schema WHERE type IN ('table', 'view')",
  );
  const known = new Map(rows.map(([name, view]) => [foldName(name ?? ''), view]));
  const tables = new Map<string, string>();
  const texts = new Set([sql]);
  for (const text of texts)
    for (const { relname = '', alias } of findAll(tryParse(text), 'RangeVar')) {
      const view = known.get(relname);
      if (view) texts.add(view);
      else if (view === null) tables.set(alias?.aliasname ?? relname, relname);
    }
  return tables;
}

function nodeOf(detail: string, tables: Map<string, string>): PlanNode {
  const [, verb, alias = '', using = '', condition] = ACCESS.exec(detail) ?? [];
  // An automatic index is built from the whole table each time.
  const readsAll = (verb === 'SCAN' && !/^INDEX \d+:./.test(using)) || using.startsWith('AUTOMATIC');
  const table = tables.get(foldName(alias).replace(/^main\./, '')) ?? null;
  const index = /^(?:COVERING )?INDEX (\D.*)/.exec(using)?.[1];
  return {
    type: table ? (readsAll ? 'Seq Scan' : 'Index Scan') : (detail.split(' ')[0] ?? ''),
    ...(table && { words: readsAll ? 'SCAN' : 'SEARCH', byKey: !readsAll }),
    table,
    index: index ? foldName(index) : null,
    relationship: detail.startsWith('CORRELATED') ? 'SubPlan' : null,
    conditions: condition ? [condition] : [],
    ...{ cost: table ? LOOKUP_COST : 0, estimatedRows: 0, actual: null, children: [] },
  };
}

async function addScanCosts(clone: Clone, nodes: PlanNode[]): Promise<void> {
  const scans = nodes.filter(({ type }) => type === 'Seq Scan');
  const counts = await clone.batch(
    scans.map(({ table }) => ({ sql: `SELECT count(*) FROM ${quoteName(table ?? '')}` })),
  );
  scans.forEach((scan, i) => {
    const count = counts[i];
    scan.estimatedRows = count instanceof SqlError ? 0 : Number(count?.rows[0]?.[0]);
    scan.cost += scan.estimatedRows * ROW_COST;
  });
}

export async function explainSqlite(
  clone: Clone,
  sql: string,
  { params = [], timeoutMs }: ExplainOptions,
): Promise<Plan> {
  const { rows } = await queryAfter(clone, 'EXPLAIN QUERY PLAN ', sql, params, timeoutMs);
  const tables = await tablesByAlias(clone, sql);
  const root = nodeOf('Result', tables);
  const nodes = new Map<Row[number] | undefined, PlanNode>();
  for (const [id, parent, , detail] of rows) {
    const node = nodeOf(detail ?? '', tables);
    (nodes.get(parent) ?? root).children.push(node);
    nodes.set(id, node);
  }
  await addScanCosts(clone, [...nodes.values()]);
  root.cost = [...nodes.values()].reduce((sum, { cost }) => sum + cost, 0);
  // Every join is a loop in a loop.
  if (root.children.filter(({ table }) => table).length > 1) root.type = 'Nested Loop';
  return root;
}

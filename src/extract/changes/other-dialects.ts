import type { StatementClass } from '../../schemas/finding.js';
import { classify } from '../../sql/classify.js';
import { SIGNS } from '../../sql/dialects/recognise.js';
import { tryParse } from '../../sql/parse.js';
import { predicatesOf } from '../../sql/predicates.js';
import { tablesOf } from '../../sql/tables.js';
import { plainLexemes } from '../../sql/tokens.js';
import { profileOf } from './similarity.js';
import type { Statement } from '../statement.js';

export interface ForeignFacts {
  class: StatementClass;
  tables: string[];
  equalityKeys: string[];
  rangePredicates: string[];
}

interface ForeignParser {
  parse(sql: string): { ast: unknown; tableList: string[] };
}

type Ast = Record<string, unknown>;

const CLASSES: Record<string, StatementClass> = {
  select: 'SELECT',
  insert: 'INSERT',
  replace: 'INSERT',
  update: 'UPDATE',
  delete: 'DELETE',
  create: 'DDL',
  alter: 'DDL',
  drop: 'DDL',
  truncate: 'DDL',
  rename: 'DDL',
};
const EQUALITY = ['=', 'IN'];
const RANGE = ['<', '<=', '>', '>=', 'BETWEEN'];
/** The parser backtracks, and takes exponential time over deep parentheses. */
const MAX_DEPTH = 8;

function nodesIn(value: unknown): Ast[] {
  if (typeof value !== 'object' || value === null) return [];
  return [...(Array.isArray(value) ? [] : [value as Ast]), ...Object.values(value).flatMap(nodesIn)];
}

function nameIn(value: unknown): string {
  return typeof value === 'string' ? value : String(nodesIn(value).find((node) => 'value' in node)?.value ?? '');
}

function factsOf(ast: unknown): Omit<ForeignFacts, 'class'> {
  const nodes = nodesIn(ast);
  const ctes = nodes.filter((node) => node.stmt && node.name).map((node) => nameIn(node.name));
  const sources = nodes.filter(
    (node) => typeof node.table === 'string' && /\w/.test(node.table) && !('column' in node),
  );
  const tables = [...new Set(sources.map(({ table }) => String(table)))].filter((name) => !ctes.includes(name));
  const column = (side: unknown): string[] => {
    const { type, table, column: name } = (side ?? {}) as Ast;
    if (type !== 'column_ref') return [];
    const owner = table
      ? (sources.find(({ as }) => as === table)?.table ?? nameIn(table))
      : tables.length === 1 && tables[0];
    return [owner ? `${owner}.${nameIn(name)}` : nameIn(name)];
  };
  const conditions = nodesIn(nodes.map(({ where, on, having }) => [where, on, having]));
  const compared = (operators: string[]): string[] => {
    const comparisons = conditions.filter(({ operator }) => operators.includes(String(operator).toUpperCase()));
    return [...new Set(comparisons.flatMap(({ left, right }) => [...column(left), ...column(right)]))].sort();
  };
  return { tables: tables.sort(), equalityKeys: compared(EQUALITY), rangePredicates: compared(RANGE) };
}

async function parseForeign({ sql, dialect }: Statement): Promise<unknown> {
  const build = SIGNS[dialect].grammar;
  let depth = 0;
  const isDeep = plainLexemes(sql).some(
    (token) => (depth += Number(token === '(') - Number(token === ')')) > MAX_DEPTH,
  );
  if (!build || isDeep) return null;
  const loaded = (await import(`node-sql-parser/build/${build}.js`)) as {
    default: { Parser: new () => ForeignParser };
  };
  try {
    return new loaded.default.Parser().parse(sql.replace(/\$\d+|\{\w+:[^{}]+\}/g, '0')).ast;
  } catch {
    return null;
  }
}

/** What can be said of a statement in a dialect that is not executed. */
export async function describeForeign(statement: Statement): Promise<ForeignFacts> {
  const { verb, tables } = profileOf(statement);
  const byVerb = (Object.hasOwn(CLASSES, verb) && CLASSES[verb]) || 'unknown';
  const ast = await parseForeign(statement);
  if (ast) return { class: byVerb, ...factsOf(ast) };
  const tree = tryParse(statement.sql);
  if (!tree) return { class: byVerb, tables: [...tables].sort(), equalityKeys: [], rangePredicates: [] };
  const { equalityKeys, rangePredicates } = predicatesOf(tree);
  return { class: classify(tree), tables: tablesOf(tree), equalityKeys, rangePredicates };
}

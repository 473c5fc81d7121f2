import type { Catalog, Column } from '../../../sql/catalog.js';
import { tryParse, type Node } from '../../../sql/parse.js';
import { quoteName } from '../../../sql/quote.js';
import { SpanFinder, trySpans } from '../../../sql/spans.js';
import { as, findAll, lastName, literalText } from '../../../sql/walk.js';
import { isStored } from '../../../sql/reach.js';

/** Values at which a narrower type gives out. */
const LIMITS: Record<string, string> = { int2: '32768', int4: '2147483648' };

function textOf(node: Node | undefined, sql: string, spans = new SpanFinder(sql)): string[] {
  const span = node && trySpans(() => spans.expression(node));
  return span ? [sql.slice(span.start, span.end)] : [];
}

/** Queries whose conditions are those that a DDL statement will put to the rows already in its table. */
export function queriesBehind(sql: string, tree: Node): string[] {
  const [relation] = findAll(tree, 'RangeVar');
  if (!relation) return [];
  const table = [relation.schemaname, relation.relname].flatMap((name) => (name ? [quoteName(name)] : [])).join('.');
  const spans = new SpanFinder(sql);
  const expressions = [
    ...findAll(tree, 'Constraint').flatMap(({ raw_expr, where_clause }) => [raw_expr, where_clause]),
    ...findAll(tree, 'ColumnDef').map(({ raw_default }) => raw_default),
    ...findAll(tree, 'IndexStmt').map(({ whereClause }) => whereClause),
    ...findAll(tree, 'IndexElem').map(({ expr }) => expr),
  ].flatMap((node) => textOf(node, sql, spans));
  const retyped = findAll(tree, 'AlterTableCmd').flatMap(({ subtype, name = '', def }) => {
    const { names, typmods = [] } = findAll(def, 'ColumnDef')[0]?.typeName ?? {};
    const [size = 0, scale = 0] = typmods.map((modifier) => Number(literalText(modifier)));
    const type = lastName(names);
    const edge = type === 'numeric' && size ? `1${'0'.repeat(size - scale)}` : (LIMITS[type] ?? String(size));
    const test = /char/.test(type)
      ? `length(${quoteName(name)}::text) > ${edge}`
      : `${quoteName(name)}::text = '${edge}'`;
    return subtype === 'AT_AlterColumnType' ? [test] : [];
  });
  return [...expressions, ...retyped].map((expression) => `SELECT ${expression}\n FROM ${table}`);
}

/** Queries that put a domain's new constraint to each column of that domain, since the statement names no table. */
export function queriesBehindDomain(sql: string, catalog: Catalog): string[] {
  const { typeName, def } = as(tryParse(sql), 'AlterDomainStmt') ?? {};
  if (!typeName) return [];
  const [test = 'value'] = textOf(as(def, 'Constraint')?.raw_expr, sql);
  const isOfDomain = ({ type }: Column): boolean => type.split('.').at(-1) === quoteName(lastName(typeName));
  return catalog.tables
    .filter(isStored)
    .flatMap(({ sqlName, columns }) =>
      columns
        .filter(isOfDomain)
        .map(({ name }) => `SELECT ${test}\n FROM (SELECT ${quoteName(name)} AS value FROM ${sqlName}) AS one`),
    );
}

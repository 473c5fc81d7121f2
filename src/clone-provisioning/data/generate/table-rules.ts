import type { Catalog, Column, Table } from '../../../sql/catalog.js';
import { tokenize, tryParseExpression } from '../../../sql/parse.js';
import { quoteName } from '../../../sql/quote.js';
import { as, lastName, withoutCasts } from '../../../sql/walk.js';
import { foreignKeysOf, partitionsOf } from '../loading/table-order.js';
import { columnsIn, mentionsOfChecks, type Mention } from './mentions.js';

/** A condition that every row must not fail, over the table's column names. */
export interface Check {
  sql: string;
  columns: string[];
}

/** What a table's constraints ask of generated rows. */
export interface TableRules {
  checks: Check[];
  mentionsOf(column: Column): Mention[];
  /** For each column that keeps a key unique, whether it does so alone. */
  keyColumns: Map<string, 'alone' | 'with others'>;
  /** Columns that a CHECK such as `total = price * quantity` computes from others. */
  derived: Map<string, string>;
}

/** The terms of `((a) AND (b))`, as the engines print a CHECK. */
function terms(expression: string): string[] {
  if (as(tryParseExpression(expression), 'BoolExpr')?.boolop !== 'AND_EXPR') return [expression];
  const tokens = tokenize(expression);
  const cuts = [tokens[0]];
  let depth = 0;
  for (const token of tokens) {
    depth += Number(/^(\(|case)$/i.test(token.text)) - Number(/^(\)|end)$/i.test(token.text));
    if (depth === 1 && token.text.toUpperCase() === 'AND') cuts.push(token);
  }
  const parts = cuts.map((cut, i) => expression.slice(cut?.end, (cuts[i + 1] ?? tokens.at(-1))?.start).trim());
  return parts.length > 1 && parts.every(tryParseExpression) ? parts.flatMap(terms) : [expression];
}

function derivation({ sql }: Check): [string, string][] {
  const test = as(tryParseExpression(sql), 'A_Expr');
  if (test?.kind !== 'AEXPR_OP' || lastName(test.name) !== '=' || !sql.startsWith('(')) return [];
  const at = (test.location ?? 0) - 'SELECT '.length;
  const sides = [
    [test.lexpr, sql.slice(at + 1, -1)],
    [test.rexpr, sql.slice(1, at)],
  ] as const;
  return sides
    .flatMap(([side, other]): [string, string][] => {
      const name = lastName(as(withoutCasts(side), 'ColumnRef')?.fields);
      return name && columnsIn(other).length > 0 && !columnsIn(other).includes(name) ? [[name, other]] : [];
    })
    .slice(0, 1);
}

function keyColumnsOf(table: Table, catalog: Catalog): TableRules['keyColumns'] {
  const linked = foreignKeysOf(table, catalog).flatMap(({ columns }) => columns);
  const keys = [table, ...partitionsOf(table, catalog)]
    .flatMap(({ indexes }) => indexes.filter(({ unique }) => unique))
    .map(({ columns, expressions }) => expressions.flatMap((expression, i) => columns[i] ?? columnsIn(expression)))
    .sort((a, b) => a.length - b.length);
  const numbered = table.columns.filter((column) => column.identity || column.default?.startsWith('nextval('));
  const found: TableRules['keyColumns'] = new Map(numbered.map(({ name }) => [name, 'alone']));
  for (const key of keys.filter((names) => names.length > 0)) {
    if (key.some((name) => found.get(name) === 'alone')) continue;
    const free = key
      .flatMap((name) => table.columns.filter((column) => column.name === name && !linked.includes(name)))
      .filter((column) => key.length === 1 || (!column.enumValues && column.baseType !== 'bool'));
    // Counting in days would run past any sensible year, so a date is a key only on its own.
    const wide = free.filter(({ baseType }) => key.length === 1 || !/^(date|timestamp)/.test(baseType));
    const chosen = wide.find(({ name }) => name === 'id') ?? wide.at(-1);
    if (chosen) found.set(chosen.name, key.length === 1 ? 'alone' : 'with others');
  }
  return found;
}

export function tableRules(table: Table, catalog: Catalog): TableRules {
  const bounds = partitionsOf(table, catalog)
    .filter(({ kind }) => kind !== 'partitioned')
    .map(({ partitionOf }) => partitionOf?.constraint ?? 'true');
  const own = table.checks.flatMap(({ expression }) => terms(expression));
  // Every value has a hash partition, and their conditions name tables by number.
  const isHashed = bounds.some((bound) => bound.includes('satisfies_hash_partition'));
  if (bounds.length > 0 && !isHashed) own.push(`(${bounds.join(' OR ')})`);
  const checks = own.map((sql) => ({ sql, columns: columnsIn(sql) }));
  const mentions = mentionsOfChecks(own);
  const ofDomains = table.columns.flatMap(({ name, domainChecks, isArray }) =>
    (isArray ? [] : domainChecks).map((check) => ({
      sql: `(SELECT ${check} FROM (SELECT ${quoteName(name)} AS value) AS domain)`,
      columns: [name],
    })),
  );
  return {
    checks: [...checks, ...ofDomains],
    mentionsOf: ({ name, domainChecks }) => [
      ...(mentions.get(name) ?? []),
      ...(mentionsOfChecks(domainChecks).get('value') ?? []),
    ],
    keyColumns: keyColumnsOf(table, catalog),
    derived: new Map(checks.flatMap(derivation)),
  };
}

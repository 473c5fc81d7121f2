import { quoteLiteral } from '../../sql/quote.js';
import { marker, nameInCall, type DataTest, type Query, type Rule } from './project.js';
import { texts, type Yaml } from './yaml.js';

/** A use of a generic test, such as `unique`. */
export interface GenericTest {
  kind: string;
  /** The model, seed or source that it is written under. */
  table: string;
  arguments: Yaml;
}

const DEFAULT_THRESHOLD = '!=0';

function ruleOf({ kind, table, arguments: given }: GenericTest): Rule | null {
  const columns = texts(given.column_name ?? given.combination_of_columns);
  if (columns.length === 0) return null;
  if (kind === 'unique' || kind === 'not_null') return { kind, table, columns };
  if (kind === 'unique_combination_of_columns') return { kind: 'unique', table, columns };
  if (kind === 'relationships')
    return { kind, table, columns, parent: nameInCall(given.to), parentColumn: String(given.field) };
  if (kind !== 'accepted_values' || !Array.isArray(given.values)) return null;
  return {
    kind,
    table,
    columns,
    values: texts(given.values).map((one) => (given.quote === false ? one : quoteLiteral(one))),
  };
}

/** The rows that break a rule, as dbt's own test finds them. */
function ruleSql(rule: Rule, where: unknown): string {
  const from = `FROM ${where ? `(SELECT * FROM ${marker(rule.table)} WHERE ${String(where)}\n) AS tested` : marker(rule.table)}`;
  const list = rule.columns.join(', ');
  switch (rule.kind) {
    case 'not_null':
      return `SELECT 1 AS missing ${from} WHERE ${list} IS NULL`;
    case 'unique':
      return `SELECT ${list}, count(*) AS n_records ${from} ${rule.columns.length > 1 ? '' : `WHERE ${list} IS NOT NULL `}GROUP BY ${list} HAVING count(*) > 1`;
    case 'accepted_values':
      return `SELECT DISTINCT ${list} ${from} WHERE ${list} NOT IN (${rule.values.join(', ')})`;
    case 'relationships':
      return `SELECT from_field FROM (SELECT ${list} AS from_field ${from}) AS child WHERE from_field IS NOT NULL
        AND NOT EXISTS (SELECT 1 FROM (SELECT ${rule.parentColumn} AS to_field FROM ${marker(rule.parent)}) AS parent WHERE to_field = from_field)`;
  }
}

/** A test with its config applied. One of dbt's own kinds needs no compiled SQL. */
export function dataTest(query: Query, config: Yaml, generic?: GenericTest): DataTest {
  const rule =
    generic && !JSON.stringify({ ...generic.arguments, model: config.where }).includes('{{') ? ruleOf(generic) : null;
  const reads = [...new Set([rule?.table ?? [], rule?.kind === 'relationships' ? rule.parent : []].flat())];
  const own =
    rule && query.unrendered ? { ...query, sql: ruleSql(rule, config.where), reads, unrendered: null } : query;
  const onlyWarns = String(config.severity).toLowerCase() === 'warn';
  const threshold = String((onlyWarns ? config.warn_if : config.error_if) ?? DEFAULT_THRESHOLD);
  const measure = String(config.fail_calc ?? 'count(*)');
  const failsOnAnyRow = threshold.replaceAll(' ', '') === DEFAULT_THRESHOLD && measure === 'count(*)';
  return {
    ...own,
    sql: failsOnAnyRow
      ? own.sql
      : `SELECT ${measure} AS failures FROM (${own.sql}\n) AS tested HAVING ${measure} ${threshold}`,
    onlyWarns,
    // A test that tolerates some rows promises nothing of the table.
    rule: failsOnAnyRow && !onlyWarns && !config.where ? rule : null,
  };
}

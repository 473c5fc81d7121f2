import type { HostFunction } from './sandbox.js';

/** A macro whose arguments may be given by place or by name. */
function macro(parameters: string[], write: (...args: string[]) => string): HostFunction {
  return (args, keywords) => write(...(parameters.map((name, i) => args[i] ?? keywords[name]) as string[]));
}

const list = (value: unknown): string[] => [value ?? []].flat().map(String);
const TYPES = {
  string: 'text',
  int: 'integer',
  bigint: 'bigint',
  float: 'float8',
  numeric: 'decimal(28, 6)',
  boolean: 'boolean',
  timestamp: 'timestamp',
};

/** dbt's cross-database macros, in DuckDB's SQL. */
const CROSS_DATABASE: Record<string, HostFunction> = {
  ...Object.fromEntries(Object.entries(TYPES).map(([name, type]) => [`type_${name}`, () => type])),
  any_value: macro(['expression'], (value) => `any_value(${value})`),
  bool_or: macro(['expression'], (value) => `bool_or(${value})`),
  cast: macro(['field', 'type'], (value, type) => `cast(${value} as ${type})`),
  safe_cast: macro(['field', 'type'], (value, type) => `try_cast(${value} as ${type})`),
  concat: macro(['fields'], (values) => list(values).join(' || ')),
  current_timestamp: () => 'now()',
  date_trunc: macro(['datepart', 'date'], (part, date) => `date_trunc('${part}', ${date})`),
  dateadd: macro(
    ['datepart', 'interval', 'from_date_or_timestamp'],
    (part, count, from) => `(${from} + (${count}) * interval '1 ${part}')`,
  ),
  datediff: macro(
    ['first_date', 'second_date', 'datepart'],
    (first, second, part) => `date_diff('${part}', (${first})::timestamp, (${second})::timestamp)`,
  ),
  hash: macro(['field'], (value) => `md5(cast(${value} as text))`),
  length: macro(['expression'], (value) => `length(${value})`),
  replace: macro(['field', 'old_chars', 'new_chars'], (value, from, to) => `replace(${value}, ${from}, ${to})`),
  split_part: macro(
    ['string_text', 'delimiter_text', 'part_number'],
    (value, by, part) => `split_part(${value}, ${by}, ${part})`,
  ),
  string_literal: macro(['value'], (value) => `'${value}'`),
};

/** The most used macros of the dbt_utils package, which is seldom in the repository. */
const DBT_UTILS: Record<string, HostFunction> = {
  generate_surrogate_key: macro(['field_list'], (fields) => {
    const parts = list(fields).map((field) => `coalesce(cast(${field} as text), '_dbt_utils_surrogate_key_null_')`);
    return `md5(${parts.join(" || '-' || ")})`;
  }),
  group_by: macro(
    ['n'],
    (count) => `group by ${Array.from({ length: Math.min(Number(count), 1000) }, (_, i) => i + 1).join(', ')}`,
  ),
  safe_divide: macro(['numerator', 'denominator'], (above, below) => `(${above}) / nullif((${below}), 0)`),
  star: (args, { except, relation_alias: alias, ...others }) => {
    if (args.length > 1 || Object.keys(others).some((name) => name !== 'from'))
      throw new Error('it calls dbt_utils.star with options that are not known here');
    return `${alias ? `${String(alias)}.` : ''}*${list(except).length > 0 ? ` exclude (${list(except).join(', ')})` : ''}`;
  },
};

const BUILT_IN_MACROS: [name: string, macro: HostFunction][] = [
  ...Object.entries(CROSS_DATABASE),
  ...Object.entries(CROSS_DATABASE).map(([name, write]): [string, HostFunction] => [`dbt.${name}`, write]),
  ...Object.entries(DBT_UTILS).map(([name, write]): [string, HostFunction] => [`dbt_utils.${name}`, write]),
];

/** Those that the adapter's own database, or the transpiler, would read otherwise than DuckDB does. */
const MISREAD: Record<string, string[]> = {
  postgres: ['any_value', 'safe_cast', 'datediff', 'star'],
  bigquery: ['date_trunc', 'datediff', 'star'],
};

export function builtInMacros(adapter: string): typeof BUILT_IN_MACROS {
  const misread = Object.hasOwn(MISREAD, adapter) ? MISREAD[adapter] : [];
  return BUILT_IN_MACROS.filter(([name]) => !misread?.includes(name.split('.').at(-1) ?? ''));
}

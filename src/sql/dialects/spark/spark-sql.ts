import type { SqlDialect } from '../../dialect.js';
import { standardSql } from '../standard/standard-sql.js';

const TYPE_NAMES: Record<string, string> = { text: 'string', float8: 'double' };

const quoteName = (name: string): string => `\`${name.replaceAll('`', '``')}\``;
/** xxhash64 passes over a NULL, so that (NULL, a) and (a, NULL) would be alike. */
const hash = (values: string[]): string =>
  `CAST(xxhash64(${values.map((value) => `${value} IS NULL, ${value}`).join(', ')}) AS decimal(20, 0))`;

export const sparkSql: SqlDialect = {
  ...standardSql,
  name: 'spark',
  label: 'Spark',
  can: { cluster: true },
  defaultSchema: 'default',
  quoteName,
  quoteLiteral: (value) => (value === null ? 'NULL' : `'${value.replace(/[\\']/g, '\\$&')}'`),
  typeName: (name) => TYPE_NAMES[name] ?? name,
  timeZone: () => ({ set: [], unset: [] }),
  storedOrder: '',
  insertEach: { limit: 0, sql: () => [] },
  roundToDigits: (value, digits) => `CAST(format_string('%.${digits - 1}e', CAST(${value} AS double) + 0) AS double)`,
  hash,
  hashRow: ({ columns }, alias) => hash(columns.map(({ name }) => `${alias}.${quoteName(name)}`)),
};

import { isBareName } from '../../quote.js';
import type { SqlDialect } from '../../dialect.js';
import type { Spelling, Syntax } from '../../syntax.js';
import { standardSql } from '../standard/standard-sql.js';
import { boundNumber, shortTypeName } from './affinity.js';
import { doubleQuoted, foldName, isKeyword, lexemeAt, tokenize } from './lexer.js';
import { HASH, RAISE } from './own-sql.js';
import { respell } from './respell.js';

const SINGLE_ROWS = 100;

const quoteName = (name: string): string => (isBareName(name) && !isKeyword(name) ? name : doubleQuoted(name));
const quoteLiteral = (value: string | null): string => (value === null ? 'NULL' : `'${value.replaceAll("'", "''")}'`);

/** A cast to a column's own type would make the number 2020 of a date, which storing it does not. */
function cast(value: string, type: string): string {
  const [declared = '', collation] = type.split(/ ?COLLATE /);
  const short = shortTypeName(declared);
  const held: Record<string, string> = {
    int8: `CAST(${value} AS INTEGER)`,
    bool: `CAST(${value} AS INTEGER)`,
    float8: `CAST(${value} AS REAL)`,
    numeric: `CAST(${value} AS NUMERIC)`,
    bytea: `CAST(${value} AS BLOB)`,
    date: `substr(${value}, 1, 10)`,
  };
  return `(${held[short] ?? `CAST(${value} AS TEXT)`}${collation ? ` COLLATE ${collation}` : ''})`;
}

const spelling: Spelling = {
  cast,
  series: (from, to, alias, column) =>
    `(WITH RECURSIVE counted (${column}) AS (SELECT ${from} WHERE ${from} <= ${to}
      UNION ALL SELECT ${column} + 1 FROM counted WHERE ${column} < ${to}) SELECT * FROM counted) AS ${alias}`,
  named: (select, alias, names) =>
    `(WITH querydoc_named (${names}) AS (${select}\n) SELECT * FROM querydoc_named) AS ${alias}`,
  unmerged: 'LIMIT -1 OFFSET 0',
  pick: (texts, place) => `(${quoteLiteral(JSON.stringify(texts))} ->> CAST(${place} AS INTEGER))`,
  hexDigits: (number) => `printf('%016x%016x', ${number} * 2654435761, ${number})`,
  now: "datetime('now')",
  shiftMoment: (moment, sign, span) => `datetime(${moment}, '${sign}${span.replace(/^[+-]/, '')}')`,
  secondsAfter: (start, seconds) => `datetime(unixepoch('${start}') + ${seconds}, 'unixepoch')`,
  rowText(values) {
    const all = values.flatMap((one) =>
      typeof one === 'string' ? one : one.columns.map((name) => (one.alias === '""' ? name : `${one.alias}.${name}`)),
    );
    return `${HASH}(${all.join(', ')})`;
  },
  integerOrError: (text) => `CASE WHEN ${text} GLOB '[0-9]*' THEN CAST(${text} AS INTEGER) ELSE ${RAISE}(${text}) END`,
  defaultValue: (expression) => expression ?? 'NULL',
  insertTogether: (inserts) => ['PRAGMA defer_foreign_keys = ON', ...inserts, 'PRAGMA defer_foreign_keys = OFF'],
};

const syntax: Syntax = {
  dialect: 'sqlite',
  label: 'SQLite',
  lexemeAt,
  tokenize,
  respell,
  commandSign: '.',
  foldName,
  quoteName,
  quoteLiteral,
  paramLiteral: (value, type) => boundNumber(value, type) ?? quoteLiteral(value),
  spelling,
};

const PARQUET_TYPES: [RegExp, string][] = [
  [/^U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?$/, 'INTEGER'],
  [/^(FLOAT|DOUBLE|DECIMAL[^[]*)$/, 'REAL'],
  [/^BOOLEAN$/, 'BOOLEAN'],
  [/^DATE$/, 'DATE'],
  [/^TIMESTAMP[^[]*$/, 'DATETIME'],
];

export const sqliteSql: SqlDialect = {
  ...standardSql,
  name: 'sqlite',
  label: syntax.label,
  can: { savepoints: true, triggers: true, rebuildsTables: true },
  defaultSchema: 'main',
  syntax,
  quoteName,
  quoteLiteral,
  parquetType: (type) => PARQUET_TYPES.find(([pattern]) => pattern.test(type))?.[1] ?? 'TEXT',
  timeZone: () => ({ set: [], unset: [] }),
  // A table may have no rowid, and a scan is in stored order anyway.
  storedOrder: 'NULL',
  insertEach: {
    limit: SINGLE_ROWS,
    sql: ({ sqlName }, columns, select) => [
      'DROP TABLE IF EXISTS temp.querydoc_offered',
      `CREATE TEMP TABLE querydoc_offered AS ${select}`,
      ...Array.from(
        { length: SINGLE_ROWS },
        (_, row) =>
          `INSERT INTO ${sqlName} (${columns.join()}) SELECT * FROM querydoc_offered WHERE rowid = ${row + 1}`,
      ),
      'DROP TABLE temp.querydoc_offered',
    ],
  },
  multisetDifference: (before, after, names) => `
    SELECT ${names}, n, sum(max(n, 0)) OVER (), sum(max(-n, 0)) OVER ()
    FROM (SELECT ${names}, sum(weight) AS n
          FROM (SELECT *, 1 AS weight FROM (${before}) UNION ALL SELECT *, -1 FROM (${after}))
          GROUP BY ${names
            .split(', ')
            .map((name) => `${name} COLLATE BINARY`)
            .join(', ')} HAVING sum(weight) <> 0)
    ORDER BY row_number() OVER (PARTITION BY n > 0 ORDER BY ${names})`,
  roundToDigits: (value, digits) =>
    `CASE WHEN typeof(${value}) IN ('real', 'integer') THEN CAST(printf('%.${digits - 1}e', ${value}) AS REAL) ELSE ${value} END`,
  hash: (values) => `${HASH}(${values.join()})`,
  hashRow: ({ columns }, alias) => `${HASH}(${columns.map(({ name }) => `${alias}.${quoteName(name)}`).join()})`,
  lockNote: (writes) =>
    writes ? "holds the database's one write lock until commit" : 'read only: takes no write lock',
};

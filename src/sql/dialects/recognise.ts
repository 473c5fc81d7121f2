import { DEFAULT_DIALECT, type DialectName } from '../dialect.js';
import { bareCode } from '../tokens.js';

interface Signs {
  /** In a path, or in the name of a function, constant or connection. */
  name: RegExp;
  /** In an import or a list of dependencies. */
  driver: RegExp;
  /** In a statement without its strings and comments. No other dialect's users write these. */
  syntax?: RegExp;
  /** In a schema that shows no syntax of its own. */
  habits?: RegExp;
  /** Its syntax counts even beside the default dialect's. */
  overrulesDefault?: true;
  /** It takes `$1` too, so the default dialect's syntax says nothing against it. */
  takesDefaultSyntax?: true;
  /** It takes a name in backticks or brackets too. */
  takesAnyQuotes?: true;
  /** Other dialects share its syntax, or may seem to: a column can be called `engine`. */
  hasWeakSyntax?: true;
  /** It is often reached with no driver. */
  isWarehouse?: true;
  /** An application keeps its own tables in it. Any other driver says nothing of the application's other queries. */
  isMainDatabase?: true;
  /** The build of node-sql-parser that reads it, when it is not run. */
  grammar?: string;
}

export const SIGNS: Record<DialectName, Signs> = {
  clickhouse: {
    overrulesDefault: true,
    isWarehouse: true,
    // It has no build of its own, and its plainer queries read as MySQL.
    grammar: 'mysql',
    name: /click ?house/,
    driver: /clickhouse/i,
    syntax:
      /\{\w+:\s*[A-Z]\w*(\(.*?\))?\}|\b(PREWHERE|prewhere|ARRAY JOIN|array join)\s|\w*MergeTree\b|\b(uniqExact|toStartOf\w+|toDateTime(64)?|toYYYYMM\w*|toU?Int\d+|(count|sum|avg|uniq)If|argM(ax|in)|groupArray|arrayJoin)\(/,
  },
  bigquery: {
    isWarehouse: true,
    grammar: 'bigquery',
    name: /bigquery|\bbq\b/,
    driver: /bigquery/i,
    syntax:
      /`[\w-]+\.[\w-]+\.[\w*-]+`|`\w+-[\w-]+\.[\w*]+`|\bsafe_(cast|divide)\s*\(|\*\s+except\s*\(\s*(?!select)|\bstruct\s*<|\b_table_suffix\b|\bas\s+(int64|float64)\s*\)/i,
  },
  tsql: {
    isMainDatabase: true,
    grammar: 'transactsql',
    name: /mssql|\b(sql ?server|tsql)\b/,
    driver: /\bmssql|sqlserver|tedious|\.SqlClient\b|tiberius|tiny_tds|sqlsrv/i,
    syntax:
      /\bselect\s+(distinct\s+)?top\s*\(?\s*[\d@$]|\b(from|join|into|update|table)\s+(\w+\.)?\[\w|\bwith\s*\(\s*nolock|\b(cross|outer)\s+apply\b|\bdeclare\s+@|\bnvarchar\s*\(|\bset\s+nocount\b|@@(rowcount|identity)|^\s*go\s*$|\boutput\s+inserted\./im,
  },
  sqlite: {
    takesAnyQuotes: true,
    takesDefaultSyntax: true,
    isMainDatabase: true,
    grammar: 'sqlite',
    habits:
      /\b(strftime|datetime|unixepoch|julianday)\s*\(\s*('|\))|\brandomblob\s*\(|[(,]\s*(\w+|"")\s+(blob|datetime)\s*(,|\)|not|null|default|primary)|\)\s*strict\s*(;|$)|\bcreate\s+virtual\s+table\b|\bcreate\s+trigger\s+if\s+not\b/i,
    name: /sq ?lite|\b(libsql|turso)\b/,
    driver: /sqlite|libsql|androidx\.room|\bD1Database\b/i,
    syntax:
      /\b(insert|update)\s+or\s+(replace|ignore|abort|fail)\b|\bautoincrement\b|^\s*pragma\s|\bwithout\s+rowid\b|\bsqlite_(master|schema|sequence)\b|\bcollate\s+nocase\b|\blast_insert_rowid\(|\sglob\s+['?]/i,
  },
  mysql: {
    hasWeakSyntax: true,
    isMainDatabase: true,
    grammar: 'mysql',
    habits:
      /\b(tinyint|mediumint|(tiny|medium|long)(text|blob))\b|\b(big|small)?int(eger)?(\s*\(\d+\)|\s+unsigned\b)|\bon\s+update\s+current_timestamp\b|\bmodify\s+column\b|\bcharset\s*=/i,
    name: /mysql|\b(maria ?db|tidb|vitess)\b/,
    driver: /mysql|mariadb|planetscale/i,
    syntax:
      /`[\w .]+`|\bon\s+duplicate\s+key\b|\binsert\s+ignore\b|^\s*replace\s+into\b|\bauto_increment\b|\bengine\s*=|\bstraight_join\b|\b(force|use)\s+index\s*\(|\bsql_calc_found_rows\b|\blimit\s+[\w?:%]+\s*,\s*[\d?:%]|\binterval\s+[\d?]+\s+(second|minute|hour|day|week|month|year)\b|\bseparator\s+''|^\s*delimiter\s/i,
  },
  duckdb: {
    overrulesDefault: true,
    takesDefaultSyntax: true,
    name: /\bduck ?db\b/,
    driver: /duckdb/i,
    syntax: /\bread_(parquet|csv|csv_auto|json_auto)\s*\(/i,
  },
  // A repository's Spark SQL counts as `other`, since no cluster ever runs it.
  spark: { name: /(?!)/, driver: /(?!)/ },
  other: {
    habits:
      /\b(n?varchar2|datetime2|uniqueidentifier|timestamp_[nl]tz|timeuuid)\b|[(,]\s*(\w+|"")\s+(number|n?clob|variant|string|int64)\s*(\(|,|\)|not|default|primary)/i,
    name: /\b(oracle|cassandra|scylla|snowflake|h2|hsqldb|derby|spark|trino|redshift|influx(db)?|cosmos(db)?|salesforce|soql|db2|firebird|spanner|databricks)\b/,
    driver:
      /oracle(db|\.jdbc|\.Managed)|cx_oracle|godror|cassandra|gocql|scylla|snowflake[-./](sdk|connector)|gosnowflake|pyspark|apache\.(spark|flink)|athena|trino|influx|cosmos|jsforce|salesforce|spanner|databricks|datafusion/i,
  },
  postgres: {
    isMainDatabase: true,
    habits: /\b(serial\s+(primary|not)|bytea|gen_random_uuid|plpgsql|create\s+(extension|type))\b/i,
    name: /postgre|pgsql|\b(pg|pgx|psql)\b/,
    driver:
      /postgre[sx]|psycopg|pg8000|asyncpg|npgsql|pgsql|\bpgx?\b|lib\/pq|slonik|pglite|neondatabase|supabase|\bPg(Pool|Connection)/i,
    syntax: /::\s*[a-z"]|\$\d|\bilike\b|\bdistinct\s+on\b|\b(jsonb|timestamptz|bigserial)\b/i,
  },
};

export const DIALECTS = Object.keys(SIGNS) as DialectName[];
const IMPORT =
  /^\s*(?:import|from|using|use|require)\b.*|^\s*(?:[\w.]+ )?"[\w./-]+"$|\brequire\(.*|^\} from .*|\bnew \\?(?:mysqli|SQLite3)\b/gm;

/** The dialect that a name or a path points to. In a path, the last mention counts. */
export function dialectInName(name: string): DialectName | null {
  for (const segment of name.split('/').reverse()) {
    const words = segment
      .replace(/My(?=S[Qq][Ll])|Ms(?=S[Qq][Ll])|Big(?=Query)/g, (prefix) => prefix.toUpperCase())
      .replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z]{3})/g, '$1$3 $2$4')
      .replace(/[\W_]+/g, ' ')
      .toLowerCase();
    const named = DIALECTS.filter((dialect) => SIGNS[dialect].name.test(words));
    if (named.length > 0) return named.at(-1) ?? null;
  }
  return null;
}

export function driversIn(text: string): DialectName[] {
  return DIALECTS.filter((dialect) => SIGNS[dialect].driver.test(text));
}

export function importedDrivers(source: string): DialectName[] {
  return driversIn((source.match(IMPORT) ?? []).join('\n'));
}

/** The first dialect whose own syntax the statement shows. The default dialect's signs overrule most. */
export function dialectInSyntax(sql: string): DialectName | null {
  const code = bareCode(sql);
  const shown = DIALECTS.filter((dialect) => SIGNS[dialect].syntax?.test(code));
  const [first = null] = shown;
  return first && shown.includes(DEFAULT_DIALECT) && !SIGNS[first].overrulesDefault ? DEFAULT_DIALECT : first;
}

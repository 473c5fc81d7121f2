/** PostgreSQL's short names, by which the rest of querydoc knows types. */
const SHORT_NAMES: Record<string, string> = {
  BOOLEAN: 'bool',
  TINYINT: 'int2',
  UTINYINT: 'int2',
  SMALLINT: 'int2',
  USMALLINT: 'int4',
  INTEGER: 'int4',
  UINTEGER: 'int8',
  BIGINT: 'int8',
  UBIGINT: 'numeric',
  HUGEINT: 'numeric',
  UHUGEINT: 'numeric',
  BIGNUM: 'numeric',
  DECIMAL: 'numeric',
  FLOAT: 'float4',
  DOUBLE: 'float8',
  VARCHAR: 'text',
  BLOB: 'bytea',
  'TIME WITH TIME ZONE': 'timetz',
  'TIMESTAMP WITH TIME ZONE': 'timestamptz',
  TIMESTAMP_S: 'timestamp',
  TIMESTAMP_MS: 'timestamp',
  TIMESTAMP_NS: 'timestamp',
};

/** Reads one of DuckDB's type names, such as `DECIMAL(10,2)[]`. */
export function readTypeName(type: string): { baseType: string; isArray: boolean } {
  const name = /^[^([]*/.exec(type)?.[0].replaceAll('"', '').trim() ?? '';
  return { baseType: SHORT_NAMES[name] ?? name.toLowerCase(), isArray: type.endsWith(']') };
}

export function shortTypeName(type: string): string {
  const { baseType, isArray } = readTypeName(type);
  return isArray ? `_${baseType}` : baseType;
}

import type { Row } from '../../../../schemas/rows.js';

// These ids are fixed in every version, so most results need no look-up.
// prettier-ignore
const COMMON_TYPES = {
  16: 'bool', 17: 'bytea', 18: 'char', 19: 'name', 20: 'int8', 21: 'int2', 23: 'int4', 25: 'text', 26: 'oid',
  114: 'json', 700: 'float4', 701: 'float8', 790: 'money', 869: 'inet', 1003: '_name', 1005: '_int2', 1007: '_int4',
  1009: '_text', 1015: '_varchar', 1016: '_int8', 1042: 'bpchar', 1043: 'varchar', 1082: 'date', 1083: 'time',
  1114: 'timestamp', 1184: 'timestamptz', 1186: 'interval', 1231: '_numeric', 1700: 'numeric', 2205: 'regclass',
  2249: 'record', 2278: 'void', 2950: 'uuid', 3614: 'tsvector', 3802: 'jsonb',
};

/** The names of one database's types, by id. */
export class TypeNames {
  private readonly names = new Map(Object.entries(COMMON_TYPES).map(([id, name]) => [Number(id), name]));

  /** The query whose rows `learn` takes, or null when all of `ids` are known. */
  lookUp(ids: number[]): string | null {
    const missing = new Set(ids.filter((id) => !this.names.has(id)));
    if (missing.size === 0) return null;
    return `SELECT oid, typname FROM pg_catalog.pg_type WHERE oid IN (${[...missing].join(', ')})`;
  }

  learn(rows: Row[]): void {
    for (const [id, name] of rows) if (name) this.names.set(Number(id), name);
  }

  nameOf(id: number): string {
    return this.names.get(id) ?? 'unknown';
  }
}

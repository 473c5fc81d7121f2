import type { Column } from '../../catalog.js';
import { readTypeName } from '../duckdb/type-names.js';

export function parquetType(duckType: string): string {
  const { baseType, isArray } = readTypeName(duckType);
  if (baseType === 'struct' || baseType === 'map') return 'jsonb';
  return duckType.startsWith('DECIMAL') ? duckType : (baseType === 'enum' ? 'text' : baseType) + (isArray ? '[]' : '');
}

export function parquetText(value: string, type: string, target: Column): string {
  if (type === 'BLOB') return target.baseType === 'bytea' ? `'\\x' || hex(${value})` : `decode(${value})`;
  if (!target.isArray || !/^(STRUCT|MAP)|\]$/.test(type)) return `${value}::text`;
  const item = `coalesce('"' || replace(replace(item::text, '\\', '\\\\'), '"', '\\"') || '"', 'NULL')`;
  return `'{' || array_to_string(list_transform(${value}, lambda item: ${item}), ',') || '}'`;
}

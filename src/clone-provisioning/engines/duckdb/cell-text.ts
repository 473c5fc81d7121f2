import { DuckDBTypeId, type DuckDBValue } from '@duckdb/node-api';
import type { Cell } from '../../../schemas/rows.js';

/** The fewest digits that still mean this 32-bit float. */
function shortestFloat(value: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const shorter = Number(value.toPrecision(digits));
    if (Math.fround(shorter) === value) return shorter;
  }
  return Number(value.toPrecision(9));
}

function floatText(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? 'nan' : value > 0 ? 'inf' : '-inf';
  const size = Math.abs(value);
  if (size !== 0 && (size >= 1e16 || size < 1e-4)) return value.toExponential().replace(/e([+-])(\d)$/, 'e$10$2');
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** A value as DuckDB would cast it to text. The driver's own values print that way, apart from floats. */
export function cellText(value: DuckDBValue, type: DuckDBTypeId | undefined): Cell {
  if (value === null) return null;
  if (type === DuckDBTypeId.DOUBLE) return floatText(Number(value));
  return type === DuckDBTypeId.FLOAT ? floatText(shortestFloat(Number(value))) : String(value);
}

import { LIST, VARCHAR, BIGINT, type DuckDBPreparedStatement, type DuckDBResult } from '@duckdb/node-api';
import type { Cell } from '../../../schemas/rows.js';
import { failureOf } from './failures.js';

const WHOLE = /^-?(0|[1-9]\d{0,17})$/;

function bindByLook(prepared: DuckDBPreparedStatement, number: number, text: string): void {
  const items = /^[[{](.*)[\]}]$/s
    .exec(text)?.[1]
    ?.split(',')
    .map((item) => item.trim().replace(/^["'](.*)["']$/s, '$1'));
  if (items?.every((item) => WHOLE.test(item))) prepared.bindList(number, items.map(BigInt), LIST(BIGINT));
  else if (items) prepared.bindList(number, items.filter(Boolean), LIST(VARCHAR));
  else if (WHOLE.test(text) && text.length < 10) prepared.bindInteger(number, Number(text));
  else if (/^-?\d+(\.\d+)?$/.test(text)) prepared.bindDouble(number, Number(text));
}

/**
 * Starts a statement with parameters given as text, which DuckDB casts as it would a literal. Where that leaves an
 * operator unresolved, as in `$1 - 5`, values that look like numbers and lists are bound as such.
 */
export async function start(prepared: DuckDBPreparedStatement, params: Cell[]): Promise<DuckDBResult> {
  params.forEach((value, i) => (value === null ? prepared.bindNull(i + 1) : prepared.bindVarchar(i + 1, value)));
  try {
    return await prepared.stream();
  } catch (error) {
    if (params.length === 0 || !['42000', '42883'].includes(failureOf(error).code)) throw error;
    params.forEach((value, i) => value !== null && bindByLook(prepared, i + 1, value));
    return prepared.stream().catch(() => Promise.reject(error));
  }
}

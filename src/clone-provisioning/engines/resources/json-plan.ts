import type { Cell } from '../../../schemas/rows.js';
import { paramCount } from '../../../sql/classify.js';
import { tryParse } from '../../../sql/parse.js';
import { type Clone, type Result, SqlError } from '../../engine.js';

export type Raw = Record<string, unknown>;

export const textIn = (value: unknown): string | null => (typeof value === 'string' ? value : null);
export const numberIn = (value: unknown): number => Number(value) || 0;

export function firstDocument(result: Result): Raw {
  return (JSON.parse(result.rows[0]?.at(-1) ?? '[]') as Raw[])[0] ?? {};
}

export function parametersOf(sql: string): number {
  const tree = tryParse(sql);
  return tree ? paramCount(tree) : 0;
}

/** Runs `prefix + sql`, with an error's position counted from the author's own text. */
export async function queryAfter(
  clone: Clone,
  prefix: string,
  sql: string,
  params: Cell[],
  timeoutMs?: number,
): Promise<Result> {
  return clone.query(prefix + sql, params, { timeoutMs }).catch((error: unknown) => {
    throw shifted(error, prefix.length);
  });
}

export function shifted(error: unknown, by: number): unknown {
  if (!(error instanceof SqlError) || !error.fields.position) return error;
  return new SqlError(error.message, error.kind, { ...error.fields, position: error.fields.position - by }, error.code);
}

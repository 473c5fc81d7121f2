import { SqlError, type Result, type ResultColumn } from '../../clone-provisioning/engine.js';

/** The columns of the new statement that the old one had too. */
export interface KeptColumns {
  /** In the old statement's order. */
  places: number[];
  /** How many the new statement returns in all. */
  width: number;
}

/** Undefined unless the new statement returns every old column, and more. */
export function keptColumns(before: ResultColumn[], after: ResultColumn[]): KeptColumns | undefined {
  const places: number[] = [];
  for (const { name } of before) places.push(after.findIndex((one, at) => one.name === name && !places.includes(at)));
  return after.length > before.length && !places.includes(-1) ? { places, width: after.length } : undefined;
}

export function onlyKept<T>(items: T[], { places }: KeptColumns): T[] {
  return places.map((at) => items[at] as T);
}

export function withKeptColumns(result: Result | SqlError, kept: KeptColumns | undefined): Result | SqlError {
  if (!kept || result instanceof SqlError) return result;
  const rows = kept.places.length > 0 ? result.rows.map((row) => onlyKept(row, kept)) : [];
  return { ...result, columns: onlyKept(result.columns, kept), rows };
}

/** A table's rows without the columns that `added` names as `table.column`. */
export function withoutAdded(rows: Result, table: string | undefined, added: string[]): Result {
  if (added.length === 0) return rows;
  const places = rows.columns.flatMap(({ name }, at) => (added.includes(`${table}.${name}`) ? [] : at));
  return withKeptColumns(rows, { places, width: rows.columns.length }) as Result;
}

import type { Row } from '../../../../schemas/rows.js';
import { readErrorKind } from '../../../../sql/dialects/postgres/read-error.js';
import { SqlError } from '../../../engine.js';

/** All that the engine said in answer to one request. */
export interface Reply {
  fields: { name: string; typeId: number }[];
  paramTypeIds: number[];
  rows: Row[];
  count: number | null;
  ms: number;
  error: SqlError | null;
}

export function emptyReply(): Reply {
  return { fields: [], paramTypeIds: [], rows: [], count: null, ms: 0, error: null };
}

export function readRow(data: Buffer, start: number): Row {
  const row: Row = [];
  let at = start + 2;
  for (let left = data.readUInt16BE(start); left > 0; left--) {
    const length = data.readInt32BE(at);
    at += 4;
    row.push(length < 0 ? null : data.toString('utf8', at, (at += length)));
  }
  return row;
}

export function readFields(data: Buffer, start: number): Reply['fields'] {
  const fields: Reply['fields'] = [];
  let at = start + 2;
  for (let left = data.readUInt16BE(start); left > 0; left--) {
    const nameEnd = data.indexOf(0, at);
    fields.push({ name: data.toString('utf8', at, nameEnd), typeId: data.readUInt32BE(nameEnd + 7) });
    at = nameEnd + 19;
  }
  return fields;
}

export function readParamTypeIds(data: Buffer, start: number): number[] {
  return Array.from({ length: data.readUInt16BE(start) }, (_, index) => data.readUInt32BE(start + 2 + index * 4));
}

/** The number that ends a command tag such as `INSERT 0 3`. */
export function readCount(tag: string): number | null {
  const count = Number(tag.slice(tag.lastIndexOf(' ') + 1));
  return Number.isNaN(count) ? null : count;
}

/** Passing `temp_file_limit` is a size limit like any other. */
const CODE_FOR: Record<string, string> = { '53400': '53100' };

export function readError(body: string): SqlError {
  const parts = new Map(body.split('\0').map((part) => [part[0], part.slice(1)]));
  const [code = 'XX000', routine = '', message = 'unknown error'] = ['C', 'R', 'M'].map((key) => parts.get(key));
  const sqlstate = CODE_FOR[code] ?? code;
  const { kind, missing } = readErrorKind(sqlstate, routine, message);
  const fields = {
    detail: parts.get('D'),
    hint: parts.get('H'),
    position: parts.has('P') ? Number(parts.get('P')) : undefined,
    table: parts.get('t'),
    column: parts.get('c'),
    constraint: parts.get('n'),
    missing,
  };
  return new SqlError(message, kind, fields, sqlstate);
}

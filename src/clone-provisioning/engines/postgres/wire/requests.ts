import { serialize } from 'pg-protocol';
import type { Step } from '../../../engine.js';
import { SqlError } from '../../../engine.js';

const MAX_PARAMS = 65_535;

// Ignored unless the statement turns out to be COPY FROM STDIN, which would otherwise wait for ever.
const NO_COPY_DATA = serialize.copyDone();
const RUN_PORTAL = Buffer.concat([
  serialize.describe({ type: 'P' }),
  serialize.execute(),
  NO_COPY_DATA,
  serialize.sync(),
]);

/** Why the protocol can't carry this step, if it can't. */
export function unsendable({ sql, params }: Step): SqlError | null {
  if (sql.includes('\0')) return new SqlError('invalid byte sequence for encoding "UTF8": 0x00', 'data', {}, '22021');
  if (params && params.length > MAX_PARAMS)
    return new SqlError(`a statement can have at most ${MAX_PARAMS} parameters`, 'other', {}, '54023');
  return null;
}

/** Each request is answered by exactly one ReadyForQuery, so any number can be sent at once. */
export function stepRequest({ sql, params }: Step): Buffer[] {
  if (!params) return [serialize.query(sql), NO_COPY_DATA];
  return [serialize.parse({ text: sql }), serialize.bind({ values: params }), RUN_PORTAL];
}

export function describeRequest(sql: string): Buffer[] {
  return [serialize.parse({ text: sql }), serialize.describe({ type: 'S' }), serialize.sync()];
}

export function copyStart(sql: string): Buffer[] {
  return [serialize.parse({ text: sql }), serialize.bind(), serialize.execute()];
}

export function copyData(chunk: Uint8Array | string): Buffer[] {
  return [serialize.copyData(Buffer.from(chunk))];
}

export function copyEnd(complete: boolean): Buffer[] {
  return [complete ? serialize.copyDone() : serialize.copyFail('the rows ended early'), serialize.sync()];
}

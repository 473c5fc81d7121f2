import { isUtf8 } from 'node:buffer';
import type { Cell } from '../../schemas/rows.js';
import { MessageReader } from './message-reader.js';

type Decode = (bytes: Buffer) => string;

const EPOCH_MS = Date.UTC(2000, 0, 1);
const NUMERIC_SIGNS: Record<number, string> = { 0xc000: 'NaN', 0xd000: 'Infinity', 0xf000: '-Infinity' };

function timestamp(bytes: Buffer, zone = ''): string {
  const micros = bytes.readBigInt64BE();
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const moment = new Date(EPOCH_MS + Number((micros - fraction) / 1000n));
  if (Number.isNaN(moment.getTime())) return micros > 0 ? 'infinity' : '-infinity';
  const digits = fraction ? `.${String(fraction).padStart(6, '0')}` : '';
  return `${moment.toISOString().slice(0, -5).replace('T', ' ')}${digits}${zone}`;
}

function date(bytes: Buffer): string {
  const days = bytes.readInt32BE();
  const day = new Date(EPOCH_MS + days * 86_400_000);
  return Number.isNaN(day.getTime()) ? `${days > 0 ? '' : '-'}infinity` : day.toISOString().slice(0, -14);
}

/** Base-10,000 digits, the first of which stands `weight` places before the point. */
function numeric(bytes: Buffer): string {
  const [count, weight, sign, scale] = [
    bytes.readUInt16BE(0),
    bytes.readInt16BE(2),
    bytes.readUInt16BE(4),
    bytes.readUInt16BE(6),
  ];
  if (NUMERIC_SIGNS[sign]) return NUMERIC_SIGNS[sign];
  const digits = (from: number, length: number): string =>
    Array.from({ length }, (_, i) => from + i)
      .map((at) => String(at >= 0 && at < count ? bytes.readUInt16BE(8 + 2 * at) : 0).padStart(4, '0'))
      .join('');
  const whole = digits(0, weight + 1).replace(/^0+/, '') || '0';
  return `${sign ? '-' : ''}${whole}${scale ? `.${digits(weight + 1, Math.ceil(scale / 4)).slice(0, scale)}` : ''}`;
}

function inet(bytes: Buffer): string {
  const address = bytes.subarray(4);
  const text = address.length === 4 ? address.join('.') : address.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  return `${text}/${bytes[1]}`;
}

function array(bytes: Buffer): string {
  const reader = new MessageReader(bytes);
  const [dimensions, , itemType] = [reader.int32(), reader.int32(), reader.int32()];
  if (dimensions > 6) throw new RangeError('It is no array.');
  const lengths = Array.from({ length: dimensions }, () => [reader.int32(), reader.int32()][0] ?? 0);
  const level = (depth: number): string => {
    if (depth < dimensions) return `{${Array.from({ length: lengths[depth] ?? 0 }, () => level(depth + 1)).join()}}`;
    const item = textOfValue(reader.value(), true, itemType);
    return item === null ? 'NULL' : `"${item.replace(/["\\]/g, '\\$&')}"`;
  };
  return dimensions > 0 ? level(0) : '{}';
}

/** The built-in types whose binary form is not their text, by id. */
const TYPES: Record<number, [name: string, decode: Decode]> = {
  16: ['bool', (bytes) => (bytes[0] ? 'true' : 'false')],
  17: ['bytea', (bytes) => `\\x${bytes.toString('hex')}`],
  20: ['int8', (bytes) => String(bytes.readBigInt64BE())],
  21: ['int2', (bytes) => String(bytes.readInt16BE())],
  23: ['int4', (bytes) => String(bytes.readInt32BE())],
  26: ['oid', (bytes) => String(bytes.readUInt32BE())],
  650: ['cidr', inet],
  700: ['float4', (bytes) => String(Number(bytes.readFloatBE().toPrecision(7)))],
  701: ['float8', (bytes) => String(bytes.readDoubleBE())],
  869: ['inet', inet],
  1082: ['date', date],
  1083: ['time', (bytes) => timestamp(bytes).slice(11)],
  1114: ['timestamp', timestamp],
  1184: ['timestamptz', (bytes) => timestamp(bytes, '+00')],
  1186: [
    'interval',
    (bytes) => `${bytes.readInt32BE(12)} months ${bytes.readInt32BE(8)} days ${bytes.readBigInt64BE()} microseconds`,
  ],
  1700: ['numeric', numeric],
  2950: ['uuid', (bytes) => bytes.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')],
  3802: ['jsonb', (bytes) => bytes.toString('utf8', 1)],
};

export function typeName(type: number): string | undefined {
  return TYPES[type]?.[0];
}

/** A value as the server would read it from text. One of a type that we can't decode counts as NULL. */
export function textOfValue(bytes: Buffer | null, isBinary: boolean, type = 0): Cell {
  if (!bytes || !isBinary) return bytes && bytes.toString();
  try {
    // Texts and enums travel as they are, and an array names the type of its items.
    return TYPES[type]?.[1](bytes) ?? (isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : array(bytes));
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
}

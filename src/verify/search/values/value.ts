import { quoteLiteral } from '../../../sql/quote.js';
import type { Value, ValueType } from '../model/model.js';

export type ValueFamily = 'integer' | 'decimal' | 'text' | 'date' | 'timestamp' | 'json' | 'other';

/** No text in PostgreSQL can hold it. */
const CLOCK_MARK = '\0';
const INTEGER_BITS: Record<string, number> = { int2: 16, int4: 32, int8: 64 };
const TYPE_ALIASES: Record<string, string> = { integer: 'int4', bigint: 'int8', double: 'float8', boolean: 'bool' };
export const NUMBER = /^-?\d+(\.\d+)?$/;
const MOMENT = /^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?$/;

/** Tried only where a statement names it, since hardly any application stores one. */
export function isSpecialNumber(text: string): boolean {
  return /^(NaN|-?Infinity)$/i.test(text);
}

const families = new Map<string, ValueFamily>();

export function valueFamily({ baseType, enumValues }: Pick<ValueType, 'baseType' | 'enumValues'>): ValueFamily {
  if (enumValues) return 'other';
  if (!families.has(baseType)) families.set(baseType, familyNamed(baseType.toLowerCase()));
  return families.get(baseType) ?? 'other';
}

function familyNamed(type: string): ValueFamily {
  const name = TYPE_ALIASES[type] ?? type;
  if (/^(int\d+|oid)$/.test(name)) return 'integer';
  if (/^(numeric|decimal|float[48])/.test(name)) return 'decimal';
  if (/^(text|varchar|bpchar|citext|name|unknown)$/.test(name)) return 'text';
  if (name.startsWith('timestamp')) return 'timestamp';
  return name === 'date' ? 'date' : /^jsonb?$/.test(name) ? 'json' : 'other';
}

/** A value that is written as an expression of `now()`, so that a witness still holds when it is loaded later. */
export function clockValue(expression: string): string {
  return CLOCK_MARK + expression;
}

export function isClock(value: Value | undefined): boolean {
  return value?.startsWith(CLOCK_MARK) === true;
}

export function valueText(value: Value): Value {
  return value && isClock(value) ? value.slice(1) : value;
}

/** As it is written in an INSERT. */
export function valueSql(value: Value, type: ValueType): string {
  if (value !== null && isClock(value)) return value.slice(1);
  if (type.inBrackets && value?.startsWith('{')) return quoteLiteral(`[${value.slice(1, -1)}]`);
  const isNumber = ['integer', 'decimal'].includes(valueFamily(type)) && !type.isArray && NUMBER.test(value ?? '');
  const isBoolean = type.baseType === 'bool' && (value === 'true' || value === 'false');
  return value !== null && (isNumber || isBoolean) ? value : quoteLiteral(value);
}

function fitsNumber(value: string, type: ValueType, isInteger: boolean): boolean {
  if (!NUMBER.test(value)) return !isInteger && isSpecialNumber(value);
  const [whole = '', fraction = ''] = value.replace('-', '').split('.');
  if (isInteger) {
    const limit = 2n ** BigInt((INTEGER_BITS[type.baseType] ?? 32) - 1);
    return !fraction && BigInt(whole) < limit;
  }
  if (type.precision === null) return true;
  const scale = type.scale ?? 0;
  return fraction.length <= scale && (whole === '0' ? 0 : whole.length) <= type.precision - scale;
}

/** Whether a column of this type stores the value as it is. The engine still has the last word. */
export function fits(value: string, type: ValueType): boolean {
  const family = valueFamily(type);
  if (type.isArray) return !isClock(value);
  if (isClock(value)) return family === 'date' || family === 'timestamp';
  if (family === 'integer' || family === 'decimal') return fitsNumber(value, type, family === 'integer');
  if (family === 'date') return MOMENT.test(value) && value.length === 10;
  if (family === 'timestamp') return MOMENT.test(value) && (value.split('.')[1]?.length ?? 0) <= (type.precision ?? 6);
  const isPadded = type.baseType === 'bpchar' && value.endsWith(' ');
  return family !== 'text' || (value.length <= (type.maxLength ?? Infinity) && !isPadded);
}

export function arrayLiteral(elements: Value[]): string {
  const quote = (text: string): string =>
    /^[\w.-]+$/.test(text) && !/^null$/i.test(text) ? text : `"${text.replace(/["\\]/g, '\\$&')}"`;
  return `{${elements.map((element) => (element === null ? 'NULL' : quote(element))).join(',')}}`;
}

/** The elements of a flat array literal such as `{a,"b c"}`; none for any other text. */
export function arrayElements(text: string): string[] {
  if (!/^\{[^{}:]*\}$/.test(text)) return [];
  const found = text.slice(1, -1).match(/"(?:[^"\\]|\\.)*"|[^,\s][^,]*/g) ?? [];
  return found.map((item) => (item.startsWith('"') ? item.slice(1, -1).replace(/\\(.)/g, '$1') : item.trim()));
}

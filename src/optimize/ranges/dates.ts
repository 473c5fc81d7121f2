import type { Node } from '../../sql/parse.js';
import { as, lastName, literalText } from '../../sql/walk.js';
import { castType, integerOf } from '../query/constants.js';
import { BINDS } from '../query/precedence.js';
import type { Query } from '../query/query.js';
import { typeOfColumn, type FindInverse, type Preimage } from './inverse.js';

/** Months and days in each unit. */
const UNITS: Record<string, [number, number]> = {
  day: [0, 1],
  week: [0, 7],
  month: [1, 0],
  quarter: [3, 0],
  year: [12, 0],
};
const FORMATS: Record<string, [unit: string, rest: string]> = {
  'YYYY-MM-DD': ['day', ''],
  'YYYY-MM': ['month', '-01'],
  YYYY: ['year', '-01-01'],
};

const isTemporal = (query: Query, node: Node | undefined): node is Node =>
  /^(date|timestamp(tz)?)$/.test(typeOfColumn(query, node));
const isoDay = (date: Date): string => date.toISOString().slice(0, 10);

/** The period that starts on `day`. Null unless that is a real day on which such a period starts. */
export function period(query: Query, day: string | null | undefined, unit: string): Preimage | null {
  const text = /^([1-8]\d{3}-\d\d-\d\d)(?:[ T]00:00(?::00)?)?$/.exec(day ?? '')?.[1];
  const [months, days] = UNITS[unit] ?? [];
  const date = new Date(`${text}T00:00Z`);
  if (months === undefined || days === undefined || Number.isNaN(date.getTime()) || isoDay(date) !== text) return null;
  const isAligned = months
    ? date.getUTCDate() === 1 && date.getUTCMonth() % months === 0
    : days === 1 || date.getUTCDay() === 1;
  date.setUTCMonth(date.getUTCMonth() + months, date.getUTCDate() + days);
  const literal = (value: string): string => query.write`DATE ${`'${value}'`}`;
  return isAligned ? { low: literal(text), high: literal(isoDay(date)) } : null;
}

function isDate(query: Query, value: Node | undefined): boolean {
  const { name, lexpr, rexpr } = as(value, 'A_Expr') ?? {};
  if (['+', '-'].includes(lastName(name))) return isDate(query, lexpr) && integerOf(rexpr) !== undefined;
  const isCall = ['date', 'to_date', 'make_date'].includes(lastName(as(value, 'FuncCall')?.funcname));
  const isToday = as(value, 'SQLValueFunction')?.op === 'SVFOP_CURRENT_DATE';
  return isCall || isToday || castType(value) === 'date' || typeOfColumn(query, value) === 'date';
}

function dayOf(query: Query, value: Node): Preimage | null {
  if (literalText(value) !== undefined) return period(query, literalText(value), 'day');
  const low =
    'ParamRef' in value
      ? query.write`${query.text(value)}::date`
      : isDate(query, value) && query.operand(value, BINDS.sum);
  return low ? { low, high: `${low} + 1` } : null;
}

/** `column::date` and `date(column)` */
const castToDate: FindInverse = (query, expression) => {
  const call = as(expression, 'FuncCall');
  const column =
    castType(expression) === 'date'
      ? as(expression, 'TypeCast')?.arg
      : lastName(call?.funcname) === 'date'
        ? call?.args?.[0]
        : undefined;
  return isTemporal(query, column) ? { column, preimage: (value) => dayOf(query, value) } : null;
};

function truncation(node: Node | undefined): { unit: string; argument: Node } | null {
  const { funcname, args: [field, argument, zone] = [] } = as(node, 'FuncCall') ?? {};
  const unit = literalText(field)?.toLowerCase() ?? '';
  return lastName(funcname) === 'date_trunc' && argument && !zone && (unit in UNITS || unit === 'hour')
    ? { unit, argument }
    : null;
}

/** `date_trunc('month', column)`, which a cast to date leaves as it is. */
const truncated: FindInverse = (query, expression) => {
  const isCast = castType(expression) === 'date';
  const { unit = '', argument: column } = truncation(isCast ? as(expression, 'TypeCast')?.arg : expression) ?? {};
  if (!column || !isTemporal(query, column) || (isCast && unit === 'hour')) return null;
  const type = isCast ? 'date' : typeOfColumn(query, column) === 'timestamp' ? 'timestamp' : 'timestamptz';
  const length = query.write`INTERVAL ${unit === 'quarter' ? "'3 months'" : `'1 ${unit}'`}`;
  const preimage = (value: Node): Preimage => {
    const exact =
      unit === 'day' && !('ParamRef' in value) ? dayOf(query, value) : period(query, literalText(value), unit);
    const low =
      'ParamRef' in value || 'A_Const' in value ? `${query.text(value)}::${type}` : query.operand(value, BINDS.sum);
    return exact ?? { low, high: `${low} + ${length}`, loose: truncation(value)?.unit !== unit };
  };
  return { column, preimage };
};

/** The field and the column of `extract(field FROM column)` or `date_part`. */
export function extracted(query: Query, expression: Node): { field: string; column: Node } | null {
  const isWholeCast = ['int4', 'int8', 'numeric'].includes(castType(expression));
  const call = as(isWholeCast ? as(expression, 'TypeCast')?.arg : expression, 'FuncCall');
  const [field, column] = call?.args ?? [];
  if (!['extract', 'date_part'].includes(lastName(call?.funcname)) || !isTemporal(query, column)) return null;
  return { field: literalText(field)?.toLowerCase() ?? '', column };
}

const year: FindInverse = (query, expression) => {
  const { field, column } = extracted(query, expression) ?? {};
  return field === 'year' && column
    ? { column, preimage: (value) => period(query, `${literalText(value)}-01-01`, 'year') }
    : null;
};

const formatted: FindInverse = (query, expression) => {
  const { funcname, args: [column, format] = [] } = as(expression, 'FuncCall') ?? {};
  const [unit, rest] = FORMATS[literalText(format)?.toUpperCase() ?? ''] ?? [];
  if (lastName(funcname) !== 'to_char' || !unit || !isTemporal(query, column)) return null;
  const preimage = (value: Node): Preimage | null => {
    const day = `${literalText(value)}${rest}`;
    return day.length === 10 ? period(query, day, unit) : null;
  };
  return { column, onlyEquality: true, preimage };
};

export const DATE_INVERSES = [castToDate, truncated, year, formatted];

import type { Node } from '../../sql/parse.js';
import { as, lastName, literalText } from '../../sql/walk.js';
import { castType, INTEGER_TYPES, integerOf } from '../query/constants.js';
import { BINDS } from '../query/precedence.js';
import type { Query } from '../query/query.js';
import { typeOfColumn, type FindInverse, type Preimage } from './inverse.js';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** An interval that is as long wherever it is added. A day is not, in a time zone with summer time. */
function isFixedInterval(node: Node, columnType: string): boolean {
  const units = columnType === 'timestamptz' ? 'second|minute|hour' : 'second|minute|hour|day|week';
  const hasFields = as(node, 'TypeCast')?.typeName?.typmods !== undefined;
  return (
    castType(node) === 'interval' && !hasFields && new RegExp(`^\\d+ *(${units})s?$`, 'i').test(literalText(node) ?? '')
  );
}

/** A bare literal or parameter took its type from the expression, and must keep it in the new one. */
function typed(query: Query, value: Node, type: string): string {
  const isUntyped = 'ParamRef' in value || !!as(value, 'A_Const')?.sval;
  const name = { int2: 'int', int4: 'int', int8: 'bigint' }[type] ?? type;
  return isUntyped ? `${query.text(value)}::${name}` : query.operand(value, BINDS.sum);
}

/** `column + constant`, `column - constant` and `constant - column` */
const shifted: FindInverse = (query, expression) => {
  const { name, lexpr, rexpr } = as(expression, 'A_Expr') ?? {};
  const operator = lastName(name);
  const isFirst = typeOfColumn(query, lexpr) !== '';
  const [column, constant] = isFirst ? [lexpr, rexpr] : [rexpr, lexpr];
  if (!['+', '-'].includes(operator) || !column || !constant) return null;
  const type = typeOfColumn(query, column);
  const isNumber = [...INTEGER_TYPES, 'numeric'].includes(type);
  const isExact = isNumber
    ? !!(as(constant, 'A_Const')?.ival ?? as(constant, 'A_Const')?.fval)
    : type === 'date' && integerOf(constant) !== undefined;
  const isInterval = /^(date|timestamp)/.test(type) && isFixedInterval(constant, type);
  const reversed = operator === '-' && !isFirst;
  if (!(isExact || isInterval) || (reversed && !isNumber)) return null;
  const valueType =
    isInterval && type === 'date' ? 'timestamp' : isNumber && integerOf(constant) === undefined ? 'numeric' : type;
  const preimage = (value: Node): Preimage => {
    const [known, amount] = [integerOf(value), integerOf(constant)];
    if (known !== undefined && amount !== undefined)
      return { value: String(reversed ? amount - known : operator === '+' ? known - amount : known + amount) };
    if (amount === 0n) return { value: query.operand(value) };
    const [text, by] = [typed(query, value, valueType), query.text(constant)];
    return { value: reversed ? `${by} - (${text})` : `${text} ${operator === '+' ? '-' : '+'} ${by}` };
  };
  return { column, reversed, preimage };
};

/** `column * constant` and `column / constant`, over integers */
const scaled: FindInverse = (query, expression) => {
  const { name, lexpr, rexpr } = as(expression, 'A_Expr') ?? {};
  const operator = lastName(name);
  const [column, factor = 0n] =
    operator === '*' && !typeOfColumn(query, lexpr) ? [rexpr, integerOf(lexpr)] : [lexpr, integerOf(rexpr)];
  const type = typeOfColumn(query, column);
  const isInteger = INTEGER_TYPES.includes(type);
  if (!column || factor <= 0n || !(operator === '*' ? isInteger || type === 'numeric' : operator === '/' && isInteger))
    return null;
  const preimage = (value: Node): Preimage | null => {
    const known = integerOf(value);
    if (known === undefined) return null;
    if (operator === '*' && known % factor === 0n) return { value: String(known / factor) };
    if (!isInteger || known < 0n) return null;
    // No integer gives this product, so the range is empty and starts at the next one up.
    if (operator === '*') return { low: String(known / factor + 1n), high: String(known / factor + 1n) };
    // Division rounds towards zero.
    return { low: String(known === 0n ? 1n - factor : known * factor), high: String((known + 1n) * factor) };
  };
  return { column, preimage };
};

/** `-column` */
const negated: FindInverse = (query, expression) => {
  const { name, lexpr, rexpr: column } = as(expression, 'A_Expr') ?? {};
  if (lastName(name) !== '-' || lexpr || !column || !INTEGER_TYPES.includes(typeOfColumn(query, column))) return null;
  const preimage = (value: Node): Preimage | null => {
    const known = integerOf(value);
    return known === undefined ? null : { value: String(-known) };
  };
  return { column, reversed: true, preimage };
};

/** An integer column beside a literal such as `7.0`, for which the engine casts the column. */
const widened: FindInverse = (query, column) => {
  if (!query.columnAt(column) || !INTEGER_TYPES.includes(typeOfColumn(query, column))) return null;
  const preimage = (value: Node): Preimage | null => {
    const whole = /^(-?\d{1,18})\.0*$/.exec(as(value, 'A_Const')?.fval?.fval ?? '')?.[1];
    return whole ? { value: whole } : null;
  };
  return { column, preimage };
};

/** A cast that loses nothing: to a wider number, or to text. */
const recast: FindInverse = (query, expression) => {
  const { arg: column, typeName } = as(expression, 'TypeCast') ?? {};
  const [from, to] = [typeOfColumn(query, column), castType(expression)];
  const isInteger = INTEGER_TYPES.includes(from);
  if (!column || typeName?.typmods) return null;
  if (isInteger && ['int8', 'numeric'].includes(to))
    return { column, preimage: (value) => (integerOf(value) === undefined ? null : { value: query.text(value) }) };
  if (!['text', 'varchar'].includes(to)) return null;
  const preimage = (value: Node): Preimage | null => {
    const text = literalText(value) ?? '';
    if (isInteger && /^(0|-?[1-9]\d{0,17})$/.test(text)) return { value: text };
    return from === 'uuid' && UUID.test(text) ? { value: `'${text}'` } : null;
  };
  return { column, onlyEquality: true, preimage };
};

export const NUMBER_INVERSES = [shifted, scaled, negated, widened, recast];

import type { Node } from '../../sql/parse.js';
import { as, lastName, literalText } from '../../sql/walk.js';
import type { Query } from './query.js';

export const INTEGER_TYPES = ['int2', 'int4', 'int8'];

/** The type that a cast or a typed literal names. */
export function castType(node: Node | undefined): string {
  const type = as(node, 'TypeCast')?.typeName;
  return type?.arrayBounds ? '' : lastName(type?.names);
}

/** An integer literal with no cast. */
export function integerOf(node: Node | undefined): bigint | undefined {
  const constant = as(node, 'A_Const');
  const text = constant?.ival || constant?.fval ? literalText(node) : undefined;
  return text && /^-?\d+$/.test(text) ? BigInt(text) : undefined;
}

/** For `column - constant`, the constant as the offset of a RANGE frame. */
export function distanceText(query: Query, node: Node): string | undefined {
  const { name, lexpr, rexpr } = as(node, 'A_Expr') ?? {};
  const type = query.storedColumn(query.columnAt(lexpr))?.baseType ?? '';
  const whole = integerOf(rexpr);
  if (lastName(name) !== '-' || !rexpr) return undefined;
  if (castType(rexpr) === 'interval') return /^\d[^-]*$/.test(literalText(rexpr) ?? '') ? query.text(rexpr) : undefined;
  if (whole === undefined || whole < 0n) return undefined;
  return type === 'date' ? query.write`INTERVAL ${`'${whole} days'`}` : String(whole);
}

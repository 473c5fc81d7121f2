import type { Field } from '../model/model.js';
import { momentText, parseMoment } from './moments.js';
import { numberText } from './numbers.js';
import { clockValue, fits, isClock, valueFamily, valueText } from './value.js';

const ALPHABETS = ['0123456789', 'abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ'];

/** Counts on in a text's own digits and letters, so that it keeps its shape for as long as it can. */
function counted(text: string, step: number, alphabets = ALPHABETS): string {
  const chars = [...text];
  let carry = step;
  for (let at = chars.length - 1; at >= 0 && carry > 0; at--) {
    const alphabet = alphabets.find((letters) => letters.includes(chars[at] ?? '?'));
    if (!alphabet) continue;
    const sum = alphabet.indexOf(chars[at] ?? '') + carry;
    chars[at] = alphabet.charAt(sum % alphabet.length);
    carry = Math.floor(sum / alphabet.length);
  }
  return carry > 0 ? chars.join('') + counted('a', carry - 1) : chars.join('');
}

function stepped(value: string, { type }: Field, step: number, stayClose: boolean): string | null {
  if (type.isArray) return null;
  if (isClock(value))
    return clockValue(`${valueText(value)} - interval '${step} ${type.baseType === 'date' ? 'days' : 'seconds'}'`);
  if (type.baseType === 'uuid') return counted(value, step, ['0123456789abcdef']);
  switch (valueFamily(type)) {
    case 'integer':
      // A cell may hold the value of a column of another type that it is compared with.
      return /^-?\d+$/.test(value) ? String(BigInt(value) + BigInt(step)) : null;
    case 'decimal':
      return numberText(Number(value) + step * (stayClose ? 10 ** -Math.min(type.scale ?? 2, 2) : 1));
    case 'date':
      return momentText(parseMoment(value) + step * 86_400_000);
    case 'timestamp':
      return momentText(parseMoment(value) + step * (stayClose ? 1000 : 86_400_000));
    case 'text':
      return stayClose && value.length + 3 <= (type.maxLength ?? Infinity)
        ? value + counted('a', step - 1)
        : counted(value, step);
    default:
      return type.baseType === 'bytea' ? counted(value, step) : null;
  }
}

/**
 * Another value for each `step`, like `value` in shape. `stayClose` keeps it as near as the type allows, so that it
 * is likely to pass the same range or prefix test.
 */
export function vary(value: string, field: Field, step: number, stayClose: boolean): string {
  const next = stepped(value, field, step, stayClose);
  if (next && fits(next, field.type)) return next;
  return field.values[(field.values.indexOf(value) + step) % field.values.length] ?? value;
}

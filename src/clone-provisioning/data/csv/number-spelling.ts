export type DecimalMark = '.' | ',';

/** `1,234` and `1.234` are a thousand and more in some countries, and about one in others. */
export const EITHER_WAY = /^[1-9]\d{0,2}[.,]\d{3}$/;
const WITH_MARK = {
  '.': /^(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?(e[+-]?\d+)?$/i,
  ',': /^(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?(e[+-]?\d+)?$/i,
};

/** The digits and marks of a number, without its currency, spaces and sign. */
export function bareNumber(text: string): { sign: string; digits: string } {
  const plain = text.replace(/\p{Sc}|^(USD|EUR|GBP|CHF)|(USD|EUR|GBP|CHF)$|[\s'’]/gu, '').replace('−', '-');
  const negative = /^\((.*)\)$|^-(.*)$|^(.*)-$/.exec(plain);
  return negative ? { sign: '-', digits: negative.slice(1).join('') } : { sign: '', digits: plain.replace(/^\+/, '') };
}

/** The decimal mark that a number such as `1.234,5` can only have. */
export function markShownBy(text: string): DecimalMark | null {
  const { digits } = bareNumber(text);
  const [dot, comma] = [WITH_MARK['.'].test(digits), WITH_MARK[','].test(digits)];
  return dot === comma ? null : dot ? '.' : ',';
}

/** A number as SQL writes it. Null when it depends on a mark that is not known. Other text is kept. */
export function plainNumber(text: string, mark: DecimalMark | null): string | null {
  const { sign, digits } = bareNumber(text);
  const known = markShownBy(text) ?? (EITHER_WAY.test(digits) ? mark : '.');
  if (!known) return null;
  if (!/\d/.test(digits) || !WITH_MARK[known].test(digits)) return text;
  return sign + digits.replaceAll(known === '.' ? ',' : '.', '').replace(',', '.');
}

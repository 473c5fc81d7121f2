import type { Span } from '../../../sql/text-edits.js';

/** A word, a sign, a whole string or a nested block. Comments and layout leave none. */
export interface Token extends Span {
  text: string;
  isString?: boolean;
  block?: Unit[];
  /** The block is a value, such as a callback, and not the body of a declaration or of a branch. */
  isCallback?: boolean;
}

/** One statement or declaration, in any language. A block within it is one token, which holds units in turn. */
export interface Unit {
  tokens: Token[];
  parent: Unit | null;
  /** It declares a function, or holds one that is not bound to a name. */
  isFunction: boolean;
  isClass: boolean;
  name: string | null;
}

export type UnitReader = (text: string) => Unit[];

export function newUnit(parent: Unit | null): Unit {
  return { tokens: [], parent, isFunction: false, isClass: false, name: null };
}

export function childrenOf({ tokens }: Pick<Unit, 'tokens'>): Unit[] {
  return tokens.flatMap(({ block }) => block ?? []);
}

export function withDescendants(units: Unit[]): Unit[] {
  return units.flatMap((unit) => [unit, ...withDescendants(childrenOf(unit))]);
}

/** From the nearest outwards. */
export function ancestorsOf({ parent }: Unit): Unit[] {
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

export function functionOf(unit: Unit): Unit | null {
  return ancestorsOf(unit).find(({ isFunction }) => isFunction) ?? null;
}

/** The form that signs are written for: a space is left only between two words. */
export function squeeze(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/(?<!\w) | (?!\w)/g, '');
}

/** The tokens in squeezed form, with the offset of each. */
export function codeOf(tokens: Token[]): { code: string; offsets: number[] } {
  let [code, afterWord] = ['', false];
  const offsets = tokens.map(({ text }) => {
    if (afterWord && /^\w/.test(text)) code += ' ';
    afterWord = /\w/.test(text.slice(-1));
    code += text;
    return code.length - text.length;
  });
  return { code, offsets };
}

/** What a formatter can't change: no kind of quote, trailing comma, semicolon or brackets around a lone parameter. */
export function wordsOf(tokens: Token[]): string[] {
  const textAt = (at: number): string => tokens[at]?.text ?? '';
  return tokens.flatMap(({ text, block, isString }, at) => {
    if (block) return ['{', ...block.flatMap((unit) => wordsOf(unit.tokens)), '}'];
    if (isString) return `"${text.replace(/^["']+|["']+$/g, '').replace(/\s*\n\s*/g, ' ')}"`;
    const isLayout =
      text === ';' ||
      (text === ',' && /^[)\]}]?$/.test(textAt(at + 1))) ||
      (text === '(' && textAt(at + 2) === ')' && textAt(at + 3) === '=>') ||
      (text === ')' && textAt(at - 2) === '(' && textAt(at + 1) === '=>');
    return isLayout ? [] : text;
  });
}

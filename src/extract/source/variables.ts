import type { Node } from 'web-tree-sitter';
import { textOf } from '../text/parts.js';
import { spanOf, type Context } from './context.js';
import { beginsStatement } from './looks-like-sql.js';
import { lastWord } from './shapes.js';
import { concat, type Value } from './values.js';

/** A setting or a field that starts empty, or is assigned twice, may hold anything by the time a function runs. */
function mayHaveChanged(name: string, value: Value, source: string): boolean {
  const word = lastWord(name).replaceAll('$', '');
  const text = textOf(value.texts[0]?.parts ?? []);
  if (beginsStatement(text)) return false;
  if (text === '') return true;
  const isConstant = new RegExp(`\\b(const|final|val|readonly)\\b[^=;\\n]{0,80}\\b${word}\\b`).test(source);
  if (isConstant || word === word.toUpperCase()) return false;
  return (source.match(new RegExp(`\\b${word}\\b[^=\\n,()]{0,20}=(?![=>])`, 'g')) ?? []).length > 1;
}

export function read(name: string, { scope, source }: Context): Value | null {
  const value = scope.lookUp(name);
  const isOuter = value && scope.functionName !== null && scope.outer().lookUp(name) === value;
  return isOuter && mayHaveChanged(name, value, source) ? null : value;
}

/** The value as held by the variable or key `name`. */
export function heldBy(name: string, value: Value, { scope }: Context): Value {
  return { ...value, variable: name, owner: value.owner ?? (scope.functionName || name) };
}

export function bind(name: string, given: Value | null, node: Node, context: Context): void {
  const { scope, uses, conditions, isLearning } = context;
  const by = lastWord(name);
  const value = given && heldBy(by, given, context);
  scope.own.set(name, value);
  if (value && scope.functionName === null) uses.learn(by, value);
  if (value && !isLearning) uses.keep({ value, by, node, functionName: scope.functionName, surroundings: conditions });
}

/** `old` with more text, stored in the variable `name` if there is one. */
export function append(name: string | null, old: Value, added: Value, node: Node, context: Context): Value {
  const { functionName } = context.scope;
  const isFromHere = functionName === null || !old.owner || old.owner === functionName || functionName === '';
  const keepsStart = isFromHere && old.texts.some(({ parts }) => parts.length > 0);
  const { start, end } = spanOf(node);
  const span = { start: keepsStart ? Math.min(old.span.start, start) : start, end: Math.max(end, added.span.end) };
  const value = { ...concat([old, added], span), type: old.type };
  if (!context.isLearning) context.uses.supersede(old);
  if (name) bind(name, value, node, context);
  return value;
}

/** Makes unknown every variable that a list of parameters or a pattern names. */
export function forget(pattern: Node | null, declares: boolean, { scope }: Context): void {
  for (const name of pattern?.text.match(/[\w$]+/g) ?? []) {
    if (!scope.get(name)) continue;
    scope.own.set(name, null);
    if (declares) scope.declared.add(name);
  }
}

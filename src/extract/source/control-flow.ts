import type { Node } from 'web-tree-sitter';
import { asWritten } from '../text/parts.js';
import { spanOf, visitChildren, type Context, type ShapeOf } from './context.js';
import { Scope } from './scope.js';
import { childrenOf, field } from './shapes.js';
import { concat, either, hole, type Value } from './values.js';
import { bind, forget } from './variables.js';

interface Way {
  scope: Scope;
  /** What the arm yields as an expression, or a hole. */
  value: Value;
  isString: boolean;
}

/** Its value is that of its last expression. */
export function evaluateBlock(node: Node, context: Context): Value | null {
  const inner = { ...context, scope: new Scope(context.scope) };
  const values = childrenOf(node).map((child) => context.evaluate(child, inner));
  for (const [name, value] of inner.scope.changes()) context.scope.own.set(name, value);
  return values.at(-1) ?? null;
}

/** Null for an arm that returns or throws, since nothing after the branch sees it. */
function takeArm(arm: Node, label: string, context: Context): Way | null {
  const [scope, flow] = [new Scope(context.scope), { hasLeft: false }];
  const value = context.evaluate(arm, { ...context, scope, flow, conditions: [...context.conditions, label] });
  return flow.hasLeft ? null : { scope, value: value ?? hole(arm.text, spanOf(arm)), isString: value !== null };
}

export function evaluateBranch(shape: ShapeOf<'branch'>, node: Node, context: Context): Value | null {
  const { lead, condition, arms, labels, exhaustive } = shape;
  for (const part of lead) context.evaluate(part, context);
  const ways = arms.map((arm, i) => takeArm(arm, labels[i] ?? '', context));
  const scopes = [...ways.map((way) => way?.scope), ...(exhaustive ? [] : [new Scope(context.scope)])];
  context.flow.hasLeft ||= !scopes.some(Boolean);
  const changed = new Set(scopes.flatMap((scope) => scope?.changes() ?? []).map(([name]) => name));
  for (const name of changed) {
    const values = scopes.map((scope) => scope?.get(name));
    const withHoles = values.map((value) => (value === null ? hole(name, spanOf(node)) : value));
    context.scope.own.set(name, values.some(Boolean) ? either(condition, withHoles) : null);
  }
  const yielded = ways.map((way) => way?.value);
  return ways.some((way) => way?.isString) ? either(condition, yielded) : null;
}

function visitBody(node: Node, variables: Node | null, scope: Scope, context: Context): void {
  const inner = { ...context, scope, flow: { hasLeft: false } };
  forget(variables, true, inner);
  visitChildren(node, inner);
}

/** A loop or a callback runs an unknown number of times, so what it adds to a variable becomes a hole. */
function blurChanges(node: Node, inner: Scope, context: Context): null {
  for (const [name, value] of inner.changes()) {
    const old = context.scope.get(name);
    if (!old) continue;
    const [before = [], after = []] = [old.texts[0]?.parts, value?.texts[0]?.parts];
    const added = hole(asWritten(after.slice(before.length)).trim() || name, spanOf(node));
    const grows = value && before.every((part, i) => part === after[i]);
    if (grows) context.uses.supersede(value);
    bind(name, grows ? { ...concat([old, added], value.span), type: old.type } : null, node, context);
  }
  return null;
}

export function evaluateLoop(node: Node, context: Context): null {
  const scope = new Scope(context.scope);
  visitBody(node, field(node, 'left', 'name', 'pattern'), scope, context);
  return blurChanges(node, scope, context);
}

export function evaluateFunction(node: Node, name: string | null, context: Context): null {
  const { functionName } = context.scope;
  if (context.isLearning || (functionName === null && !context.uses.mayMatter(node.text))) return null;
  const listed = childrenOf(node).find(({ type }) => type.endsWith('parameters'));
  const scope = new Scope(context.scope, name ?? functionName ?? '');
  visitBody(node, field(node, 'parameters', 'parameter') ?? listed ?? null, scope, context);
  return functionName === null ? null : blurChanges(node, scope, context);
}

/** Visits the body of a file or a class, after a pass that learns its constants. */
export function evaluateMembers(body: Node, context: Context): void {
  if (!context.isLearning) visitChildren(body, { ...context, isLearning: true });
  visitChildren(body, context);
}

export function evaluateClass(node: Node, name: string | null, context: Context): null {
  const inner = { ...context, scope: new Scope(context.scope) };
  const body = field(node, 'body');
  for (const child of childrenOf(node))
    if (child.id === body?.id || child.type.endsWith('body')) evaluateMembers(child, inner);
    else context.evaluate(child, inner);
  for (const [member, value] of inner.scope.own) context.scope.own.set(`${name}.${member}`, value);
  return null;
}

import type { Node } from 'web-tree-sitter';
import { shapeOf, spanOf, use, type Context, type ShapeOf } from './context.js';
import { evaluateFunction } from './control-flow.js';
import { evaluateCall } from './expressions.js';
import { lastWord } from './shapes.js';
import { runsSql } from './uses.js';
import { concat, hole, listOf, valueOf, type Value } from './values.js';
import { append, bind, forget, read } from './variables.js';

function assignedValue(node: Node, name: string, context: Context): Value | null {
  const shape = shapeOf(node, context);
  if (shape?.is === 'function') return evaluateFunction(node, shape.name ?? lastWord(name), context);
  const old = shape?.is === 'call' && shape.args.some(({ code }) => code === name) ? read(name, context) : null;
  if (shape?.is === 'call' && old && !runsSql(shape.name))
    return evaluateCall(shape, node, context, name) ?? concat([old, hole(`${shape.name}()`, spanOf(node))], old.span);
  const value = context.evaluate(node, context);
  // A number that is no constant is often a counter.
  const mayCount = context.scope.functionName !== null && !/^(const|final|val)\b/.test(node.parent?.parent?.text ?? '');
  return value?.type === 'number' && mayCount ? null : value;
}

function emptyValue(node: Node): Value {
  return { ...valueOf([], spanOf(node)), type: /\[\]|Builder|Buffer/.test(node.text) ? 'list' : undefined };
}

function appendTo(name: string, value: Value | null, code: string, node: Node, context: Context): void {
  const old = read(name, context);
  if (!old && !value) return;
  const added = value ?? hole(code, spanOf(node));
  const isItem = old?.type === 'list' && added.type !== 'list';
  append(name, old ?? hole(name, spanOf(node)), isItem ? listOf([added], added.span) : added, node, context);
}

export function evaluateAssignment(shape: ShapeOf<'assign'>, node: Node, context: Context): null {
  const { targets, values, appends, declares } = shape;
  const results = values.map((value, i) => assignedValue(value, targets[i]?.text ?? '', context));
  for (const [i, target] of targets.entries()) {
    const value = results[i] ?? null;
    const [, name, pushes] = /^([\w$@]+(?:\.[\w$]+)*)(\[\])?$/.exec(target.text.replace(/::|->/g, '.')) ?? [];
    if (name === undefined) {
      forget(target, declares, context);
      use(value, node, lastWord(target.text), context);
    } else if (appends || pushes) {
      appendTo(name, value, values[i]?.text ?? '', node, context);
    } else {
      if (declares) context.scope.declared.add(name);
      if (values.length === 0 && context.language.startsEmpty) bind(name, emptyValue(node), node, context);
      // A variable with no value yet takes its texts from the branches that give it one.
      else if (values.length > 0 || context.scope.get(name)) bind(name, value, node, context);
    }
  }
  return null;
}

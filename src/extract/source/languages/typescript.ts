import type { Node } from 'web-tree-sitter';
import { bundledGrammar, type Language, type Shape, type ShapeTable } from '../language.js';
import { binary, call, field, quoted } from '../shapes.js';

function template(node: Node): Shape {
  return quoted(node, '`', '`', { multiline: true }, 'template_substitution');
}

function tagged(tag: Node, body: Node): Shape {
  const shape = template(body);
  return shape.is === 'literal' ? { ...shape, tag } : shape;
}

const shapes: ShapeTable = {
  string: (node) => quoted(node, '"', node.text.charAt(0), {}),
  template_string: template,
  call_expression(node) {
    const [callee, list] = [field(node, 'function'), field(node, 'arguments')];
    return callee && list?.type === 'template_string' ? tagged(callee, list) : call(callee, list);
  },
  // The grammar reads sql<Row>`…` as two comparisons.
  binary_expression(node) {
    const right = field(node, 'right');
    if (right?.type !== 'template_string' || field(node, 'operator')?.text !== '>') return binary(node);
    let tag = node;
    while (tag.type === 'binary_expression') tag = field(tag, 'left') ?? right;
    return tagged(tag, right);
  },
};

export const typescript: Language = { grammar: bundledGrammar('typescript'), shapes, formatMarks: 'percent' };
export const tsx: Language = { ...typescript, grammar: bundledGrammar('tsx') };
export const javascript: Language = { ...typescript, grammar: bundledGrammar('javascript') };

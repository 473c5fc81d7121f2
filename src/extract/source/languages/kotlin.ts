import type { Node } from 'web-tree-sitter';
import type { Language, Shape } from '../language.js';
import { argumentsOf, branch, call, childrenOf, declaration, field, quoted } from '../shapes.js';

/** The grammar leaves `$name` in a one-line string as text. */
function lineString(node: Node): Shape {
  const shape = quoted(node, '"', '"', {});
  if (shape.is !== 'literal') return shape;
  const { interpolations } = shape.literal;
  for (const { index, 0: written, 1: value = '' } of node.text.matchAll(/(?<!\\)\$([\p{L}_][\p{L}\w]*)/gu)) {
    const start = node.startIndex + index;
    const isKnown = interpolations.some((other) => other.start <= start && start < other.end);
    if (!isKnown) interpolations.push({ start, end: start + written.length, value });
  }
  interpolations.sort((a, b) => a.start - b.start);
  return shape;
}

function invocation(node: Node): Shape {
  const [callee = null, ...rest] = childrenOf(node);
  const shape = call(callee, null);
  const args = rest.flatMap((child) =>
    child.type === 'value_arguments' ? argumentsOf(child) : [{ node: child, code: '' }],
  );
  return shape.is === 'call' ? { ...shape, args } : shape;
}

export const kotlin: Language = {
  grammar: '@tree-sitter-grammars/tree-sitter-kotlin/tree-sitter-kotlin.wasm',
  formatMarks: 'percent',
  shapes: {
    string_literal: lineString,
    multiline_string_literal: (node) => quoted(node, '"""', '"""', { escapes: 'none', multiline: true }),
    character_literal: (node) => quoted(node, "'", "'", {}),
    property_declaration(node) {
      const variable = childrenOf(node).find(({ type }) => type === 'variable_declaration');
      return variable && node.children.some(({ type }) => type === '=')
        ? declaration(node, childrenOf(variable)[0])
        : null;
    },
    call_expression: invocation,
    constructor_invocation: invocation,
    annotated_expression: () => ({ is: 'block' }),
    if_expression(node) {
      const [, ...arms] = childrenOf(node);
      return branch(field(node, 'condition'), arms, arms.length > 1);
    },
  },
};

import type { Node } from 'web-tree-sitter';
import { bundledGrammar, type Language, type Shape } from '../language.js';
import { call, childrenOf, each, field, quoted } from '../shapes.js';

function string(node: Node): Shape {
  const [, prefix = '', quotes = '"'] = /^([$@]*)("{3,}|")/.exec(node.text) ?? [];
  const isVerbatim = prefix.includes('@');
  const quote = isVerbatim ? '"' : quotes;
  const isRaw = quote.length > 1;
  return quoted(node, prefix + quote, quote, {
    escapes: isRaw ? 'none' : isVerbatim ? 'doubled' : 'all',
    multiline: isVerbatim || (isRaw && node.text.includes('\n')),
    doubledBraces: prefix.includes('$') && !isRaw,
  });
}

export const csharp: Language = {
  grammar: bundledGrammar('c-sharp'),
  formatMarks: 'braces',
  shapes: {
    ...each('string_literal verbatim_string_literal raw_string_literal interpolated_string_expression', string),
    attribute: (node) => call(field(node, 'name'), childrenOf(node)[1]),
    property_declaration(node) {
      const value = field(node, 'value');
      const inner = value?.type === 'arrow_expression_clause' ? childrenOf(value) : [];
      const targets = node.childrenForFieldName('name');
      return (
        value && { is: 'assign', targets, values: inner.length > 0 ? inner : [value], appends: false, declares: true }
      );
    },
  },
};

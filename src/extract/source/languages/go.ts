import { bundledGrammar, type Language } from '../language.js';
import { childrenOf, each, field, quoted } from '../shapes.js';

export const go: Language = {
  grammar: bundledGrammar('go'),
  formatMarks: 'percent',
  startsEmpty: true,
  shapes: {
    interpreted_string_literal: (node) => quoted(node, '"', '"', {}),
    raw_string_literal: (node) => quoted(node, '`', '`', { escapes: 'none', multiline: true }),
    ...each('const_spec var_spec', (node) => {
      const [targets, values] = [
        node.childrenForFieldName('name').filter((name) => name.isNamed),
        childrenOf(field(node, 'value')),
      ];
      const holdsText =
        values.length > 0 ||
        /^(string|\[\]string|strings\.Builder|bytes\.Buffer)$/.test(field(node, 'type')?.text ?? '');
      return holdsText ? { is: 'assign', targets, values, appends: false, declares: true } : null;
    }),
    composite_literal(node) {
      const isText = /^(\[\]string|strings\.Builder)$/.test(field(node, 'type')?.text ?? '');
      return isText ? { is: 'list', items: childrenOf(field(node, 'body')) } : null;
    },
    unary_expression: (node) => (node.text.startsWith('&') ? { is: 'wrapper', inner: field(node, 'operand') } : null),
  },
};

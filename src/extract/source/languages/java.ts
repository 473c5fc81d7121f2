import { bundledGrammar, type Language } from '../language.js';
import { call, childrenOf, field, methodCall, quoted } from '../shapes.js';

/** These annotations take a statement as several strings. */
const MYBATIS_STATEMENTS = ['Select', 'Insert', 'Update', 'Delete'];

export const java: Language = {
  grammar: bundledGrammar('java'),
  formatMarks: 'percent',
  shapes: {
    string_literal(node) {
      const multiline = node.text.startsWith('"""');
      const quote = multiline ? '"""' : '"';
      return quoted(node, quote, quote, { multiline });
    },
    character_literal: (node) => quoted(node, "'", "'", {}),
    method_invocation: methodCall,
    element_value_array_initializer: (node) => ({ is: 'list', items: childrenOf(node) }),
    annotation(node) {
      const shape = call(field(node, 'name'), field(node, 'arguments'));
      return shape?.is === 'call' && MYBATIS_STATEMENTS.includes(shape.name) ? { ...shape, listJoiner: ' ' } : shape;
    },
  },
};

import { bundledGrammar, type Language } from '../language.js';
import { branch, childrenOf, quoted } from '../shapes.js';

export const python: Language = {
  grammar: bundledGrammar('python'),
  formatMarks: 'braces',
  keepsBackslash: true,
  shapes: {
    string(node) {
      const [open = '', prefix = '', quote = ''] = /^([a-z]*)("""|'''|"|')/i.exec(node.text) ?? [];
      return quoted(node, open, quote, {
        escapes: /r/i.test(prefix) ? 'none' : 'all',
        multiline: quote.length === 3,
        doubledBraces: /[ft]/i.test(prefix),
      });
    },
    conditional_expression(node) {
      const [first, condition, second] = childrenOf(node);
      return branch(condition, [first, second], true);
    },
  },
};

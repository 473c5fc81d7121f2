import type { Node } from 'web-tree-sitter';
import { bundledGrammar, type Language, type Literal, type Shape } from '../language.js';
import { binary, childrenOf, declaration, each, field, methodCall, quoted } from '../shapes.js';

const TEXT = ['string_content', 'escape_sequence', 'nowdoc_string'];

function interpolationsIn(node: Node): Literal['interpolations'] {
  return childrenOf(node)
    .filter(({ type }) => !TEXT.includes(type))
    .map((value) => {
      const braces = value.previousSibling?.type === '{' ? 1 : 0;
      return { start: value.startIndex - braces, end: value.endIndex + braces, value };
    });
}

function heredoc(node: Node): Shape | null {
  const body = field(node, 'value');
  const escapes = node.type === 'nowdoc' ? 'none' : 'all';
  const close = field(node, 'end_tag')?.text ?? '';
  return body && quoted(body, '', '', { close, escapes, multiline: true, interpolations: interpolationsIn(body) });
}

export const php: Language = {
  grammar: bundledGrammar('php'),
  formatMarks: 'percent',
  keepsBackslash: true,
  shapes: {
    string: (node) => quoted(node, "'", "'", { escapes: 'quote', multiline: true }),
    encapsed_string: (node) => quoted(node, '"', '"', { multiline: true, interpolations: interpolationsIn(node) }),
    ...each('heredoc nowdoc', heredoc),
    binary_expression: (node) => binary(node, '.'),
    ...each('const_element property_element', (node) => declaration(node)),
    ...each('member_call_expression nullsafe_member_call_expression scoped_call_expression', methodCall),
    array_creation_expression(node) {
      const entries = childrenOf(node).map(childrenOf);
      return entries.every(({ length }) => length === 1) ? { is: 'list', items: entries.flat() } : null;
    },
    array_element_initializer(node) {
      const [key, value = null] = childrenOf(node);
      return value && { is: 'entry', key: key?.text.replace(/\W/g, '') ?? '', value };
    },
  },
};

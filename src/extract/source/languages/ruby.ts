import type { Node } from 'web-tree-sitter';
import { bundledGrammar, type Language, type Shape } from '../language.js';
import {
  argumentsOf,
  assignment,
  binary,
  branch,
  childrenOf,
  each,
  field,
  methodCall,
  operatorOf,
  quoted,
} from '../shapes.js';

/** A heredoc's body stands apart from its opening, after the bodies of any earlier openings on that line. */
function heredoc(node: Node): Shape | null {
  const { row } = node.startPosition;
  const root = node.tree.rootNode;
  const openings = root.descendantsOfType('heredoc_beginning', { row, column: 0 }, node.endPosition);
  const earlier = openings.filter((other) => other.startIndex < node.startIndex).length;
  const bodies = root.descendantsOfType('heredoc_body', node.endPosition, root.endPosition);
  const body = bodies.filter(({ startIndex }) => startIndex >= node.endIndex)[earlier];
  const close = childrenOf(body).at(-1)?.text;
  if (!body || close === undefined) return null;
  return quoted(body, '', close, { escapes: node.text.includes("'") ? 'none' : 'all', multiline: true });
}

export const ruby: Language = {
  grammar: bundledGrammar('ruby'),
  formatMarks: 'percent',
  shapes: {
    string(node) {
      const [open = ''] = /^(%[qQ]?.|.)/s.exec(node.text) ?? [];
      return quoted(node, open, node.text.slice(-1), {
        escapes: /^('|%q)/.test(open) ? 'quote' : 'all',
        multiline: true,
      });
    },
    heredoc_beginning: heredoc,
    binary: (node) =>
      operatorOf(node) === '<<' ? assignment(field(node, 'left'), field(node, 'right'), '<<') : binary(node),
    call(node) {
      const [shape, block] = [methodCall(node), field(node, 'block')];
      const args = [...argumentsOf(field(node, 'arguments')), ...(block ? [{ node: block, code: '' }] : [])];
      return shape.is === 'call' ? { ...shape, args } : shape;
    },
    ...each('if_modifier unless_modifier', (node) => branch(field(node, 'condition'), [field(node, 'body')], false)),
    block: () => ({ is: 'function', name: null }),
    module: (node) => ({ is: 'class', name: field(node, 'name')?.text ?? null }),
  },
};

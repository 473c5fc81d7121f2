import type { TreeCursor } from 'web-tree-sitter';
import type { Language } from '../../source/language.js';
import { parserFor } from '../../source/parser.js';
import { newUnit, type Unit, type UnitReader } from './units.js';

// The grammars name their nodes alike, so one table serves them all.
const BLOCK =
  /^(block|statement_block|compound_statement|(class|interface|constructor|switch)_body|declaration_list|statement_list|body_statement|block_body|match_block|lambda_literal|jsx_expression|then|else|do|begin)$/;
const STATEMENT = /_statement$|^(switch_(case|default|section)|(expression|type|default)_case|elif_clause)$/;
const STRING =
  /^(string|template_string|\w*string_literal|encapsed_string|interpolated_string_expression|heredoc|nowdoc|heredoc_body|regex|jsx_text|text)$/;
const CALLBACK =
  /^(arrow_function|function_expression|func_literal|lambda\w*|annotated_lambda|closure_expression|anonymous_function\w*|do_block)$/;
const FUNCTION =
  /^((generator_)?function_(declaration|definition|item)|(singleton_)?method|(method|constructor)_(definition|declaration))$/;
const CLASS = /^(class|module|(abstract_)?(class|interface|object|record|trait)_(declaration|definition))$/;
/** These stand beside the declaration that they belong to. */
const ANNOTATION = /^(decorator|attribute_item)$/;

function eachChild(cursor: TreeCursor, visit: () => void): void {
  if (!cursor.gotoFirstChild()) return;
  do visit();
  while (cursor.gotoNextSibling());
  cursor.gotoParent();
}

function unitsOf(cursor: TreeCursor, source: string): Unit[] {
  /** `inCallback` says that a block here would be the body of a function with no name. */
  function addNode(unit: Unit, inCallback: boolean, isRoot = false): void {
    const { nodeType: type, startIndex: start, endIndex: end, nodeIsNamed: isNamed } = cursor;
    if (type.endsWith('comment') || start === end) return;
    const isBlock = isNamed && BLOCK.test(type);
    if (isBlock || (!isRoot && STATEMENT.test(type))) {
      const isCallback = inCallback || type === 'lambda_literal';
      const block = isBlock ? readBlock(unit) : [readUnit(newUnit(unit))];
      unit.isFunction ||= isCallback;
      return void unit.tokens.push({ text: '{}', start, end, block, isCallback });
    }
    const isString = isNamed && STRING.test(type);
    if (isString || !cursor.gotoFirstChild())
      return void unit.tokens.push({ text: source.slice(start, end), start, end, isString });
    const [isFunction, isClass] = [FUNCTION.test(type), CLASS.test(type)];
    unit.isFunction ||= isFunction;
    unit.isClass ||= isClass;
    do {
      if ((isFunction || isClass || type === 'variable_declarator') && cursor.currentFieldName === 'name')
        unit.name ??= cursor.nodeText;
      // Ruby's `block` is the braces after a call, and no other grammar has one right under `call`.
      addNode(unit, CALLBACK.test(type) || type === 'call');
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
  }

  function readUnit(unit: Unit): Unit {
    addNode(unit, false, true);
    return unit;
  }

  function readBlock(parent: Unit | null): Unit[] {
    const units: Unit[] = [];
    let annotated: Unit | null = null;
    eachChild(cursor, () => {
      const type = cursor.nodeType;
      if (!cursor.nodeIsNamed || type.endsWith('comment')) return;
      if (BLOCK.test(type)) return void units.push(...readBlock(parent));
      // A heredoc's body follows the statement that opens it.
      const continued = annotated ?? (type === 'heredoc_body' ? units.at(-1) : undefined);
      const unit = readUnit(continued ?? newUnit(parent));
      if (!continued) units.push(unit);
      annotated = ANNOTATION.test(type) ? unit : null;
    });
    return units;
  }

  return readBlock(null);
}

export async function syntaxTreeReader(language: Language): Promise<UnitReader> {
  const parser = await parserFor(language);
  return (text) => {
    const tree = parser.parse(text);
    if (!tree) return [];
    const cursor = tree.walk();
    try {
      return unitsOf(cursor, text);
    } finally {
      cursor.delete();
      tree.delete();
    }
  };
}

import type { Node } from 'web-tree-sitter';
import type { Shape, ShapeTable } from './language.js';
import {
  assignment,
  binary,
  branch,
  call,
  childrenOf,
  declaration,
  each,
  field,
  lastWord,
  operatorOf,
} from './shapes.js';

function conditional(node: Node): Shape {
  const others = node.childrenForFieldName('alternative');
  const exhaustive = others.length > 0 && !/^(elif|else_if)_clause$/.test(others.at(-1)?.type ?? '');
  const arms = [field(node, 'consequence', 'body'), ...others];
  return branch(field(node, 'condition'), arms, exhaustive, node.childrenForFieldName('initializer'));
}

const CASE =
  /^(switch_(case|default|section|rule|block_statement_group|expression_arm)|(expression|default|type)_case|(case|default)_(clause|statement)|match_(arm|\w+_expression)|when(_entry)?|else)$/;

function multiway(node: Node): Shape {
  const children = [
    ...childrenOf(node),
    ...childrenOf(field(node, 'body') ?? childrenOf(node).find(({ type }) => type === 'switch_body')),
  ];
  const arms = children.filter(({ type }) => CASE.test(type));
  const subject = children.find(({ type }) => !CASE.test(type) && !/body|block/.test(type));
  const exhaustive =
    /^(match|when)_expression$/.test(node.type) || arms.some(({ text }) => /^(default|else|(case )?_)\b/.test(text));
  const labels = arms.map(({ text }) => text.split(/[:\n]|[-=]>/, 1)[0] ?? '');
  // Its arms match those of no other branch, even one on the same subject.
  const condition = `${subject?.text ?? ''} ${node.startIndex}`;
  return { is: 'branch', lead: subject ? [subject] : [], condition, arms, labels, exhaustive };
}

function named(is: 'function' | 'class'): ShapeTable[string] {
  return (node) => ({ is, name: field(node, 'name')?.text ?? null });
}

/** The grammars call most things by the same few names. */
export const COMMON_SHAPES: ShapeTable = {
  ...each('number integer int_literal decimal_integer_literal integer_literal number_literal', () => ({
    is: 'number',
  })),
  ...each(
    `identifier constant name variable_name instance_variable shorthand_property_identifier member_expression attribute
     selector_expression field_access field_expression member_access_expression navigation_expression scoped_identifier
     scope_resolution class_constant_access_expression scoped_property_access_expression`,
    (node) => {
      const name = node.endIndex - node.startIndex < 100 ? node.text : '';
      return /^[\w$@]+((\.|::|->)[\w$]+)*$/.test(name) ? { is: 'name', name: name.replace(/::|->/g, '.') } : null;
    },
  ),
  ...each(
    'parenthesized_expression parenthesized_statements as_expression satisfies_expression non_null_expression literal_element',
    (node) => {
      return { is: 'wrapper', inner: childrenOf(node)[0] ?? null };
    },
  ),
  ...each('concatenated_string chained_string', (node) => ({ is: 'concat', items: childrenOf(node) })),
  ...each('binary_expression binary_operator', (node) => binary(node)),
  ...each('array list', (node) => ({ is: 'list', items: childrenOf(node) })),
  ...each(
    `assignment assignment_expression assignment_statement augmented_assignment augmented_assignment_expression
     operator_assignment compound_assignment_expr short_var_declaration`,
    (node) => assignment(field(node, 'left'), field(node, 'right'), operatorOf(node)),
  ),
  ...each(
    'variable_declarator public_field_definition field_definition const_item static_item let_declaration',
    (node) => declaration(node),
  ),
  ...each('pair keyed_element field_initializer', (node) => {
    const children = childrenOf(node);
    return { is: 'entry', key: lastWord(children[0]?.text ?? ''), value: children.at(-1) ?? null };
  }),
  ...each('call call_expression invocation_expression function_call_expression', (node) =>
    call(field(node, 'function'), field(node, 'arguments')),
  ),
  ...each('new_expression object_creation_expression', (node) => {
    const list = childrenOf(node).find(({ type }) => /^argument/.test(type));
    return list && !field(node, 'initializer') && childrenOf(node).at(-1)?.id === list.id
      ? call(childrenOf(node)[0] ?? null, list)
      : null;
  }),
  ...each(
    'if_statement if_expression ternary_expression conditional_expression conditional if unless elsif',
    conditional,
  ),
  ...each(
    'switch_statement switch_expression expression_switch_statement match_statement match_expression when_expression case',
    multiway,
  ),
  ...each(
    `block statement_block compound_statement statement_list else_clause elif_clause else_if_clause then else when when_entry
     switch_case switch_default switch_section switch_rule switch_block_statement_group switch_expression_arm
     expression_case default_case case_clause case_statement default_statement match_arm match_conditional_expression
     match_default_expression`,
    () => ({ is: 'block' }),
  ),
  ...each(
    `for_statement for_in_statement enhanced_for_statement foreach_statement while_statement do_statement for_expression
     while_expression loop_expression while for until list_comprehension generator_expression`,
    () => ({ is: 'loop' }),
  ),
  ...each('return_statement return_expression return throw_statement throw_expression raise_statement', () => ({
    is: 'exit',
  })),
  ...each(
    `function_declaration function_definition function_expression function_item generator_function_declaration method
     singleton_method method_definition method_declaration constructor_declaration local_function_statement arrow_function
     lambda lambda_expression lambda_literal func_literal closure_expression anonymous_function do_block`,
    named('function'),
  ),
  ...each(
    `class class_declaration abstract_class_declaration class_definition interface_declaration object_declaration
     enum_declaration record_declaration struct_declaration trait_declaration`,
    named('class'),
  ),
  ...each(
    'import_statement import_declaration type_alias_declaration literal_type jsx_attribute assert_statement',
    () => ({ is: 'ignored' }),
  ),
};

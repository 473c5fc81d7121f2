import type { Catalog } from './catalog.js';
import { canonicalTree, shortHash } from './fingerprint.js';
import { MIRRORED } from './operators.js';
import type { Node } from './parse.js';
import { joinColumns, resolve, type Resolution, type Scope } from './scope.js';
import { as, conjuncts, lastName, names, typeOf, walk, withoutCasts } from './walk.js';

export interface Predicates {
  /** Columns compared with `=` or `IN`, as `table.column`. */
  equalityKeys: string[];
  /** Columns compared with `<`, `<=`, `>`, `>=` or BETWEEN. */
  rangePredicates: string[];
  /** Equal for statements with the same conditions, whatever their order, layout or table aliases. */
  hash: string;
}

const RANGE_OPERATORS = ['<', '<=', '>', '>='];

/** The WHERE, ON and HAVING terms of one scope. */
export function conditionsOf(scope: Scope): Node[] {
  const body = Object.values(scope.node)[0] as {
    whereClause?: Node;
    havingClause?: Node;
    joinCondition?: Node;
    onConflictClause?: { whereClause?: Node };
  };
  const clauses = [body.whereClause, body.havingClause, body.joinCondition, body.onConflictClause?.whereClause];
  return [...clauses, ...scope.joins.map((join) => join.node.quals)].flatMap(conjuncts);
}

function columnNames(node: Node | undefined, { bindings }: Resolution): string[] {
  const plain = withoutCasts(node);
  const row = as(plain, 'RowExpr');
  if (row) return (row.args ?? []).flatMap((item) => columnNames(item, { bindings, scopes: [] }));
  const ref = as(plain, 'ColumnRef');
  if (!ref) return [];
  const binding = bindings.get(ref);
  return binding ? binding.origins.map(({ table, column }) => `${table}.${column}`) : [names(ref.fields).join('.')];
}

function canonical(value: unknown, resolution: Resolution): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => canonical(item, resolution));
  const node = value as Node;
  const text = (child: unknown): string => canonicalTree(canonical(child, resolution));
  if ('ColumnRef' in node) return columnNames(node, resolution).join() || lastName(node.ColumnRef.fields);
  if ('RangeVar' in node) return node.RangeVar.relname;
  if ('BoolExpr' in node) return [node.BoolExpr.boolop, ...(node.BoolExpr.args ?? []).map(text).sort()].join(' ');
  const operator = 'A_Expr' in node && node.A_Expr.kind === 'AEXPR_OP' ? lastName(node.A_Expr.name) : '';
  if ('A_Expr' in node && operator in MIRRORED) {
    const [left, right] = [text(node.A_Expr.lexpr), text(node.A_Expr.rexpr)];
    return shortHash(...(left <= right ? [left, operator, right] : [right, MIRRORED[operator] ?? '', left]));
  }
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, canonical(child, resolution)]));
}

export function predicatesOf(tree: Node, catalog?: Catalog): Predicates {
  const resolution = resolve(tree, catalog);
  const [equal, range] = [new Set<string>(), new Set<string>()];
  const add = (into: Set<string>, ...sides: (Node | undefined)[]): void =>
    sides.flatMap((side) => columnNames(side, resolution)).forEach((name) => into.add(name));
  const conditions = resolution.scopes.flatMap(conditionsOf);
  walk(conditions, (node) => {
    const link = as(node, 'SubLink');
    if (link?.subLinkType === 'ANY_SUBLINK' && (lastName(link.operName) || '=') === '=') add(equal, link.testexpr);
    const { kind = '', name, lexpr, rexpr } = as(node, 'A_Expr') ?? {};
    const operator = lastName(name);
    if (operator === '=' && ['AEXPR_OP', 'AEXPR_IN', 'AEXPR_OP_ANY', 'AEXPR_NOT_DISTINCT'].includes(kind))
      add(equal, lexpr, rexpr);
    if (RANGE_OPERATORS.includes(operator) || kind.includes('BETWEEN')) add(range, lexpr, rexpr);
    return typeOf(node) !== 'SelectStmt';
  });
  const shared = resolution.scopes.flatMap(({ joins }) =>
    joins.flatMap((join) =>
      joinColumns(join).flatMap((name) =>
        [...join.left, ...join.right].flatMap(({ columns, key }) =>
          columns
            ? (columns.find((output) => output.name === name)?.origins ?? [])
            : key
              ? [{ table: key, column: name }]
              : [],
        ),
      ),
    ),
  );
  const usingKeys = shared.map(({ table, column }) => `${table}.${column}`);
  usingKeys.forEach((key) => equal.add(key));
  const terms = conditions.map((condition) => canonicalTree(canonical(condition, resolution)));
  return {
    equalityKeys: [...equal].sort(),
    rangePredicates: [...range].sort(),
    hash: shortHash(...[...terms, ...usingKeys].sort()),
  };
}

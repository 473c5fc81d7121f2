import { findTable, type Catalog } from '../../../sql/catalog.js';
import { tryParse, type Node } from '../../../sql/parse.js';
import { resolve, type Resolution } from '../../../sql/scope.js';
import { as, findAll, lastName, walk } from '../../../sql/walk.js';

type Maybe = Node | undefined;

const GIVES: [RegExp, string][] = [
  [/^(count|length|instr|unixepoch|row_number|(dense_)?rank|json_array_length)$/, 'int8'],
  [/^(avg|total|julianday|round|bm25)$/, 'float8'],
  [/^datetime$/, 'timestamp'],
  [/^date$/, 'date'],
  [/^(lower|upper|[lr]?trim|substr(ing)?|replace|strftime|printf|format|hex|group_concat|concat\w*)$/, 'text'],
];
const PASSES_ON = /^(min|max|sum|abs)$/;
/** The types of a function's arguments. */
const TAKES: [RegExp, string[]][] = [
  [/^(lower|upper|[lr]?trim|length|instr|replace)$/, ['text', 'text', 'text']],
  [/^substr/, ['text', 'int8', 'int8']],
  [/^(date|datetime|julianday|unixepoch)$/, ['timestamp', 'text']],
  [/^jsonb?(_each|_tree|_extract|_array_length)?$/, ['json', 'text']],
];

/** SQLite gives a parameter no type, so it takes that of what it is compared with or stored in. */
class ParamTypes {
  readonly found: string[] = [];
  private readonly resolution: Resolution;

  constructor(
    tree: Node,
    private readonly catalog: Catalog,
  ) {
    this.resolution = resolve(tree, catalog);
    walk(tree, (node) => this.visit(node));
  }

  private typeOf(node: Maybe): string | undefined {
    if (!node) return undefined;
    if ('ColumnRef' in node) {
      const { table, column } = this.resolution.bindings.get(node.ColumnRef)?.origins[0] ?? {};
      return this.columnType(table, column);
    }
    if ('A_Const' in node)
      return node.A_Const.sval ? 'text' : node.A_Const.fval ? 'float8' : node.A_Const.isnull ? undefined : 'int8';
    if ('TypeCast' in node) return lastName(node.TypeCast.typeName?.names);
    if ('CollateClause' in node) return this.typeOf(node.CollateClause.arg);
    if ('SubLink' in node) return this.typeOf(findAll(node.SubLink.subselect, 'ResTarget')[0]?.val);
    if ('CoalesceExpr' in node) return this.firstType(node.CoalesceExpr.args);
    if ('A_Expr' in node) {
      const { name, lexpr, rexpr } = node.A_Expr;
      if (lastName(name).startsWith('->')) return undefined;
      return lastName(name) === '||' ? 'text' : this.firstType([lexpr, rexpr]);
    }
    const { funcname, args } = as(node, 'FuncCall') ?? {};
    const name = lastName(funcname);
    return PASSES_ON.test(name) ? this.firstType(args) : GIVES.find(([pattern]) => pattern.test(name))?.[1];
  }

  private firstType(nodes: Maybe[] = []): string | undefined {
    return nodes.map((node) => this.typeOf(node)).find(Boolean);
  }

  private columnType(table = '', column: string | undefined): string | undefined {
    return findTable(this.catalog, table)?.columns.find(({ name }) => name === column)?.baseType;
  }

  private give(node: Maybe, type: string | undefined): void {
    const { number } = as(node, 'ParamRef') ?? {};
    if (number && type) this.found[number - 1] ??= type;
    const inner = as(node, 'List')?.items ?? as(node, 'CoalesceExpr')?.args ?? [as(node, 'CollateClause')?.arg];
    for (const one of inner) if (one) this.give(one, type);
  }

  private alike(nodes: Maybe[]): void {
    const rows = nodes.map((node) => as(node, 'RowExpr')?.args);
    rows[0]?.forEach((_, i) => this.alike(rows.map((row) => row?.[i])));
    for (const node of nodes) this.give(node, this.firstType(nodes));
  }

  private visit(node: Node): void {
    const { kind = '', name, lexpr, rexpr } = as(node, 'A_Expr') ?? {};
    if (kind.includes('LIKE') || lastName(name) === '||') [lexpr, rexpr].forEach((side) => this.give(side, 'text'));
    else if (/^[-+*/%]$/.test(lastName(name)))
      [lexpr, rexpr].forEach((side) =>
        this.give(side, /^(float8|numeric)$/.exec(this.typeOf(node) ?? '')?.[0] ?? 'int8'),
      );
    else if (kind) this.alike([lexpr, rexpr]);
    this.alike(as(node, 'CoalesceExpr')?.args ?? []);
    for (const condition of as(node, 'BoolExpr')?.args ?? []) this.give(condition, 'bool');
    this.give(as(node, 'TypeCast')?.arg, this.typeOf(node));
    const call = as(node, 'FuncCall');
    const takes = TAKES.find(([pattern]) => pattern.test(lastName(call?.funcname)))?.[1];
    // With 'unixepoch' after it, the first argument is a number.
    const isEpoch = findAll(call?.args, 'A_Const').some(({ sval }) => sval?.sval === 'unixepoch');
    call?.args?.forEach((arg, i) => this.give(arg, isEpoch ? 'int8' : takes?.[i]));
    this.give(as(node, 'SelectStmt')?.limitCount, 'int8');
    this.give(as(node, 'SelectStmt')?.limitOffset, 'int8');
    this.stored(node);
  }

  private stored(node: Node): void {
    const [insert, update] = [as(node, 'InsertStmt'), as(node, 'UpdateStmt')];
    const table = (insert ?? update)?.relation?.relname;
    if (!table) return;
    for (const target of (insert?.onConflictClause ?? update)?.targetList ?? []) {
      const { name, val } = as(target, 'ResTarget') ?? {};
      this.give(val, this.columnType(table, name));
    }
    const columns = insert?.cols ? findAll(insert.cols, 'ResTarget') : findTable(this.catalog, table)?.columns;
    const { valuesLists, targetList = [] } = as(insert?.selectStmt, 'SelectStmt') ?? {};
    const rows = valuesLists?.map((row) => as(row, 'List')?.items ?? []) ?? [
      targetList.map((target) => as(target, 'ResTarget')?.val),
    ];
    for (const row of rows) row.forEach((value, i) => this.give(value, this.columnType(table, columns?.[i]?.name)));
  }
}

/** By the parameter's number, from 0. It has gaps where nothing tells. */
export function inferParamTypes(sql: string, catalog: Catalog): (string | undefined)[] {
  const tree = tryParse(sql);
  return tree ? new ParamTypes(tree, catalog).found : [];
}

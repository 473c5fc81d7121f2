import type { Catalog, Table } from '../../sql/catalog.js';
import { comparisonsIn, MIRRORED } from '../../sql/operators.js';
import type { Node } from '../../sql/parse.js';
import { quoteName } from '../../sql/quote.js';
import { resolve, type Resolution } from '../../sql/scope.js';
import { SpanFinder, trySpans } from '../../sql/spans.js';
import { applyEdits } from '../../sql/text-edits.js';
import { as, findAll, lastName, walk, withoutCasts } from '../../sql/walk.js';

export type ParamRole = 'equal' | 'list' | 'pattern' | 'lower' | 'upper' | 'stored';

/** What a parameter is compared with or stored in: `expression` can be selected from `table`. */
export interface ParamUse {
  role: ParamRole;
  table: Table;
  expression: string;
}

const ROLES: Record<string, ParamRole> = { '>': 'lower', '>=': 'lower', '<': 'upper', '<=': 'upper' };

/** The parameter that a value is, perhaps cast, case-folded or wrapped in a LIKE pattern. */
function paramIn(node: Node | undefined): number | undefined {
  const plain = withoutCasts(node);
  const call = as(plain, 'FuncCall');
  if (call && ['lower', 'upper', 'btrim'].includes(lastName(call.funcname))) return paramIn(call.args?.[0]);
  const joined = as(plain, 'A_Expr');
  if (joined && lastName(joined.name) === '||') return paramIn(joined.lexpr) ?? paramIn(joined.rexpr);
  return as(plain, 'ParamRef')?.number;
}

/** An expression over the stored columns of one table, written with their own names. */
function overOneTable(
  node: Node | undefined,
  sql: string,
  { bindings }: Resolution,
  catalog: Catalog,
): Omit<ParamUse, 'role'> | null {
  const refs = findAll(node, 'ColumnRef');
  const origins = refs.map((ref) => bindings.get(ref)?.origins[0]);
  const table = catalog.tables.find(({ key }) => origins.every((origin) => origin?.table === key));
  const isPlain = !findAll(node, 'ParamRef').length && !findAll(node, 'SubLink').length;
  const aggregates = findAll(node, 'FuncCall').some((call) => catalog.functions[lastName(call.funcname)]?.aggregate);
  if (!node || !table || refs.length === 0 || !isPlain || aggregates) return null;
  if ('ColumnRef' in node) return { table, expression: quoteName(origins[0]?.column ?? '') };
  return trySpans(() => {
    const spans = new SpanFinder(sql);
    const { start, end } = spans.expression(node);
    const edits = refs.map((ref, i) => ({
      ...spans.expression({ ColumnRef: ref }),
      text: quoteName(origins[i]?.column ?? ''),
    }));
    return { table, expression: `(${applyEdits(sql.slice(0, end), edits).slice(start)})` };
  });
}

/** Each value that a write stores, with its table and column. */
function storedValues({ scopes }: Resolution): { table: Table; column: string; value: Node | undefined }[] {
  return scopes.flatMap(({ node, sources }) => {
    const table = sources[0]?.table;
    if (!table) return [];
    const assigned = findAll(as(node, 'UpdateStmt')?.targetList, 'ResTarget');
    const insert = as(node, 'InsertStmt');
    const columns = insert?.cols ? findAll(insert.cols, 'ResTarget') : table.columns;
    const rows = as(insert?.selectStmt, 'SelectStmt')?.valuesLists ?? [];
    return [
      ...assigned.map(({ name = '', val }) => ({ table, column: name, value: val })),
      ...rows.flatMap((row) =>
        (as(row, 'List')?.items ?? []).map((value, i) => ({ table, column: columns[i]?.name ?? '', value })),
      ),
    ];
  });
}

/** The first use of each parameter that ties it to a table, by parameter number. */
export function paramUses(sql: string, tree: Node, catalog: Catalog): Map<number, ParamUse> {
  const resolution = resolve(tree, catalog);
  const uses = new Map<number, ParamUse>();
  const note = (pair: Node | undefined, value: Node | undefined, role: ParamRole): void => {
    const rows = [as(pair, 'RowExpr')?.args, as(value, 'RowExpr')?.args];
    rows[0]?.forEach((item, i) => note(item, rows[1]?.[i], role));
    const number = paramIn(value);
    const target = number && !uses.has(number) && overOneTable(pair, sql, resolution, catalog);
    if (target) uses.set(number, { ...target, role });
  };
  walk(tree, (node) => {
    for (const { left, operator, right, kind } of comparisonsIn(node)) {
      if (kind === 'AEXPR_OP_ANY' || kind === 'AEXPR_OP_ALL') note(left, right, 'list');
      else if (kind.includes('LIKE')) note(left, right, 'pattern');
      else if (operator in MIRRORED) {
        note(left, right, ROLES[operator] ?? 'equal');
        note(right, left, ROLES[MIRRORED[operator] ?? ''] ?? 'equal');
      }
    }
  });
  for (const { table, column, value } of storedValues(resolution)) {
    const number = paramIn(value);
    if (number && !uses.has(number)) uses.set(number, { role: 'stored', table, expression: quoteName(column) });
  }
  return uses;
}

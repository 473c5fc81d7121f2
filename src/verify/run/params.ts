import type { Catalog } from '../../sql/catalog.js';
import { comparisonsIn, MIRRORED } from '../../sql/operators.js';
import { tokenize, type Node } from '../../sql/parse.js';
import { resolve } from '../../sql/scope.js';
import { applyEdits } from '../../sql/text-edits.js';
import { as, findAll, lastName, walk } from '../../sql/walk.js';

export interface ParamFacts {
  /** As the author numbered it. */
  number: number;
  name: string | null;
  type: string;
  /** What it is compared with or stored in, and how. */
  uses: { column: string; role: string }[];
}

/** The numbers of the `$n` that a statement holds, in rising order. */
export function paramNumbers(sql: string): number[] {
  const numbers = tokenize(sql).flatMap(({ kind, text }) => (kind === 'param' ? [Number(text.slice(1))] : []));
  return [...new Set(numbers)].sort((a, b) => a - b);
}

export function replaceParams(sql: string, replace: (number: number) => string): string {
  const params = tokenize(sql).filter(({ kind }) => kind === 'param');
  return applyEdits(
    sql,
    params.map(({ start, end, text }) => ({ start, end, text: replace(Number(text.slice(1))) })),
  );
}

/** The uses of each parameter, by its number in `tree`. */
export function paramUses(tree: Node | null, catalog: Catalog): Map<number, ParamFacts['uses']> {
  const uses = new Map<number, ParamFacts['uses']>();
  if (!tree) return uses;
  const { bindings } = resolve(tree, catalog);
  const note = (holder: unknown, column: string | undefined, role: string): void => {
    if (!column || findAll(holder, 'SelectStmt').length) return;
    for (const { number = 0 } of findAll(holder, 'ParamRef'))
      uses.set(number, [...(uses.get(number) ?? []), { column, role }]);
  };
  const columnIn = (node: Node | undefined): string | undefined => {
    const [ref] = findAll(node, 'ColumnRef');
    const origin = ref && bindings.get(ref)?.origins[0];
    return origin ? `${origin.table}.${origin.column}` : ref && lastName(ref.fields);
  };
  const noteAssignments = (targets: Node[] = []): void => {
    for (const target of targets) note(as(target, 'ResTarget')?.val, as(target, 'ResTarget')?.name, 'set');
  };
  walk(tree, (node) => {
    for (const { left, operator, right } of comparisonsIn(node)) {
      const role = operator.charAt(0);
      note(right, columnIn(left), role);
      note(left, columnIn(right), MIRRORED[role] ?? role);
    }
    note(as(node, 'SelectStmt')?.limitCount, 'LIMIT', '');
    note(as(node, 'SelectStmt')?.limitOffset, 'OFFSET', '');
    noteAssignments(as(node, 'UpdateStmt')?.targetList);
    const { cols, selectStmt, onConflictClause } = as(node, 'InsertStmt') ?? {};
    noteAssignments(onConflictClause?.targetList);
    const source = as(selectStmt, 'SelectStmt');
    const values = as(source?.valuesLists?.[0], 'List')?.items ?? source?.targetList ?? [];
    values.forEach((value, i) => note(value, as(cols?.[i], 'ResTarget')?.name, 'set'));
  });
  return uses;
}

type Rule = (before: ParamFacts, after: ParamFacts) => boolean;

const signature = ({ uses }: ParamFacts): string =>
  [...new Set(uses.map(({ column, role }) => `${column} ${role}`))].sort().join();
const sameNumber: Rule = (a, b) => a.number === b.number;
const sameUses: Rule = (a, b) => a.uses.length > 0 && signature(a) === signature(b);
const shareColumn: Rule = (a, b) => a.uses.some(({ column }) => b.uses.some((use) => use.column === column));
const RULES: Rule[] = [
  (a, b) => a.name !== null && a.name === b.name,
  (a, b) => sameUses(a, b) && sameNumber(a, b),
  sameUses,
  (a, b) => shareColumn(a, b) && sameNumber(a, b),
  shareColumn,
  (a, b) => a.name === null && b.name === null && sameNumber(a, b),
  (a, b) => sameNumber(a, b) && a.type === b.type && (!a.uses.length || !b.uses.length),
];

/** For each parameter of the new statement, the index of the old one that takes the same value, or -1. */
export function matchParams(before: ParamFacts[], after: ParamFacts[], byPosition: boolean): number[] {
  const matches = after.map(() => -1);
  const isArray = ({ type }: ParamFacts): boolean => type.startsWith('_');
  for (const rule of byPosition ? [sameNumber] : RULES)
    after.forEach((param, i) => {
      const fits = (old: ParamFacts, at: number): boolean =>
        !matches.includes(at) && (byPosition || isArray(old) === isArray(param)) && rule(old, param);
      if (matches[i] === -1) matches[i] = before.findIndex(fits);
    });
  // One value may fill several positional placeholders, so one more of them with the same use is the same value.
  return matches.map((match, i) => {
    const param = after[i];
    if (match >= 0 || !param || byPosition || param.name !== null) return match;
    return before.findIndex((old) => sameUses(old, param) && old.type === param.type);
  });
}

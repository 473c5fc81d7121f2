import type { Feedback } from '../../schemas/answer.js';
import type { Catalog } from '../../sql/catalog.js';
import type { Node } from '../../sql/parse.js';
import { conditionsOf } from '../../sql/predicates.js';
import { resolve, type Resolution, type Source } from '../../sql/scope.js';
import { as, findAll, lastName, literalText, names } from '../../sql/walk.js';

type Check = (tree: Node, resolution: Resolution) => string[];

const isSystem = (key: string): boolean => /^(pg_|information_schema\.)/.test(key);

const CHECKS: Record<string, Check> = {
  unknown_table: (_, { scopes }) =>
    scopes
      .flatMap(({ sources }) => sources)
      .flatMap(({ key, table }) => (key && !table && !isSystem(key) ? `There is no table ${key}.` : [])),

  unknown_column: (_, { bindings }) =>
    [...bindings].flatMap(([ref, { source, column }]) => {
      const known = source.table?.columns.map(({ name }) => name);
      const isMissing = known && column !== '*' && !source.columns?.some(({ name }) => name === column);
      return isMissing
        ? `There is no column ${names(ref.fields).join('.')}; ${source.key} has ${known.join(', ')}.`
        : [];
    }),

  null_comparison: (tree) =>
    findAll(tree, 'A_Expr').flatMap(({ kind, name, lexpr, rexpr }) => {
      const compares = kind === 'AEXPR_OP' && ['=', '<>'].includes(lastName(name));
      return compares && [lexpr, rexpr].some((side) => literalText(side) === null)
        ? 'A comparison with NULL is never true; use IS NULL or IS NOT NULL.'
        : [];
    }),

  missing_join: (_, { scopes, bindings }) =>
    scopes.flatMap((scope) => {
      const sourcesIn = (node: unknown): (Source | undefined)[] =>
        findAll(node, 'ColumnRef').map((ref) => bindings.get(ref)?.source);
      const groups = [
        ...conditionsOf(scope).map(sourcesIn),
        ...scope.joins.map(({ left, right }) => [...left, ...right]),
      ];
      const listed = (as(scope.node, 'SelectStmt')?.fromClause?.length ?? 0) > 1;
      const stored = scope.sources.filter(({ table }) => table);
      const isJoined = (source: Source): boolean =>
        groups.some((group) => group.includes(source) && group.some((other) => other !== source));
      const loose = listed && stored.length > 1 && stored.find((source) => !isJoined(source));
      return loose
        ? `Nothing joins ${loose.alias} to the other tables. Add the join, or write CROSS JOIN if every pair is meant.`
        : [];
    }),
};

/** Faults that the text and the catalog show, before anything is run. */
export function criticise(tree: Node, catalog: Catalog): Feedback[] {
  const resolution = resolve(tree, catalog);
  return Object.entries(CHECKS).flatMap(([code, check]) =>
    [...new Set(check(tree, resolution))].map((message) => ({ source: 'critic' as const, code, message })),
  );
}

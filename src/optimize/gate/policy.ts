import type { Mode } from '../../schemas/config.js';
import type { Catalog } from '../../sql/catalog.js';
import { POSITION_FIELDS, type Node } from '../../sql/parse.js';
import { conditionsOf, predicatesOf } from '../../sql/predicates.js';
import { joinColumns, resolve, type Origin, type Resolution } from '../../sql/scope.js';
import { as, findAll, lastName } from '../../sql/walk.js';
import { rewriteBan } from './guard.js';
import { ownNodes } from '../query/shape.js';

interface Policy {
  mode?: Mode;
  protectedColumns?: string[];
}

/** A node as text in which each column goes by the stored column behind it, so that aliases don't count. */
function byOrigin(node: unknown, { bindings }: Resolution): string {
  return JSON.stringify(node, (key, value: object) => {
    if (POSITION_FIELDS.has(key) || key === 'alias') return undefined;
    const origins = key === 'ColumnRef' ? bindings.get(value)?.origins : undefined;
    return origins?.length ? origins : value;
  });
}

/** Every condition on a protected column, once for each time that it is applied. */
function protectedConditions(tree: Node, catalog: Catalog, protectedColumns: string[]): string {
  const resolution = resolve(tree, catalog);
  const isProtected = ({ table, column }: Origin): boolean =>
    protectedColumns.some((name) => name === column || `.${table}.${column}`.endsWith(`.${name}`));
  const readsProtected = (node: Node): boolean =>
    resolution.bindings.get(as(node, 'ColumnRef') ?? {})?.origins.some(isProtected) === true;
  const terms = resolution.scopes.flatMap(conditionsOf).filter((term) => ownNodes(term, readsProtected).length > 0);
  const using = resolution.scopes
    .flatMap(({ joins }) => joins.flatMap(joinColumns))
    .filter((column) => protectedColumns.some((name) => name.split('.').at(-1) === column));
  return [...terms.map((term) => byOrigin(term, resolution)), ...using].sort().join();
}

function customCalls(tree: Node, catalog: Catalog): string {
  const resolution = resolve(tree, catalog);
  const calls = findAll(tree, 'FuncCall').filter(
    ({ funcname }) => catalog.functions[lastName(funcname)]?.builtIn === false,
  );
  return [...new Set(calls.map(({ funcname, args }) => byOrigin([funcname, args], resolution)))].sort().join();
}

function placeholders(tree: Node): string {
  return [...new Set(findAll(tree, 'ParamRef').map(({ number }) => number))].sort().join();
}

/** Why `candidate` may not stand in for `original`, whatever running it would show. Null when it may. */
export function policyRefusal(original: Node, candidate: Node, catalog: Catalog, policy: Policy): string | null {
  const { mode, protectedColumns = [] } = policy;
  const changes = (read: (tree: Node) => string): boolean => read(original) !== read(candidate);
  const ban = rewriteBan(original, catalog) ?? rewriteBan(candidate, catalog);
  if (ban) return ban;
  if (mode === 'evidence-only') return 'The mode is `evidence-only`, in which nothing is rewritten.';
  if (changes(placeholders)) return 'It does not use the same parameters, by name or by number.';
  if (protectedColumns.length > 0 && changes((tree) => protectedConditions(tree, catalog, protectedColumns)))
    return 'It touches a condition on a protected column.';
  if (changes((tree) => customCalls(tree, catalog))) return "It changes a call to a user's or an extension's function.";
  if (mode === 'strict' && changes((tree) => predicatesOf(tree, catalog).hash))
    return 'The mode is `strict`, and its predicate hash differs.';
  return null;
}

import type { Catalog } from '../../../sql/catalog.js';
import type { Node } from '../../../sql/parse.js';
import { conditionsOf } from '../../../sql/predicates.js';
import { joinColumns, resolve, type Source } from '../../../sql/scope.js';
import { as, findAll, lastName } from '../../../sql/walk.js';
import type { Draft, Model } from '../model/model.js';

/** One trial that gives the engine more rows than this could use up the time of the whole search. */
const MAX_PRODUCT = 500_000;

/** The SELECTs that multiply three or more sets of tables, because no equality ties one set to another. */
export function crossProductsIn(tree: Node, catalog: Catalog): Model['products'] {
  const { scopes, bindings } = resolve(tree, catalog);
  return scopes.flatMap((scope) => {
    const equated = conditionsOf(scope)
      .filter((term) => lastName(as(term, 'A_Expr')?.name) === '=')
      .map((term) => findAll(term, 'ColumnRef').flatMap((ref) => bindings.get(ref)?.source ?? []));
    const merged = scope.joins
      .filter((join) => joinColumns(join).length > 0)
      .map(({ left, right }) => [...left, ...right]);
    let sets: Source[][] = scope.sources.filter(({ table }) => table).map((source) => [source]);
    for (const tied of [...equated, ...merged]) {
      const joined = sets.filter((set) => set.some((source) => tied.includes(source)));
      if (joined.length > 1) sets = [joined.flat(), ...sets.filter((set) => !joined.includes(set))];
    }
    return sets.length < 3 ? [] : [sets.map((set) => set.flatMap(({ key }) => key ?? []))];
  });
}

export function multipliesTooFar({ products }: Model, { rows }: Draft): boolean {
  const sizeOf = (keys: string[]): number =>
    Math.max(1, ...keys.map((key) => rows.filter(({ table }) => table.table.key === key).length));
  return products.some((sets) => sets.reduce((product, keys) => product * sizeOf(keys), 1) > MAX_PRODUCT);
}

import { uniqueKeys, type Catalog } from '../../../sql/catalog.js';
import type { Node } from '../../../sql/parse.js';
import { conditionsOf } from '../../../sql/predicates.js';
import { joinColumns, resolve, type Source } from '../../../sql/scope.js';
import { as, findAll, lastName } from '../../../sql/walk.js';
import { rowCount } from '../model/row-count.js';
import type { Dataset, Model } from '../model/model.js';

/** One trial that gives the engine more rows than this could use up the time of the whole search. */
const MAX_PRODUCT = 500_000;

/**
 * For each SELECT, the factors of its join's size. Tables that equalities tie together are one factor, and a table
 * that is joined to itself on anything but a key is one more each time.
 */
export function joinFactorsIn(tree: Node, catalog: Catalog): Model['products'] {
  const { scopes, bindings } = resolve(tree, catalog);
  return scopes.flatMap((scope) => {
    const equalities = conditionsOf(scope)
      .filter((term) => lastName(as(term, 'A_Expr')?.name) === '=')
      .map((term) => findAll(term, 'ColumnRef').flatMap((ref) => bindings.get(ref) ?? []));
    const equated = equalities.map((columns) => columns.map(({ source }) => source));
    const isJoinedByKey = (own: Source): boolean => {
      const columns = equalities.flat().flatMap(({ source, column }) => (source === own ? column : []));
      return (own.table ? uniqueKeys(own.table) : []).some((key) => key.every((name) => columns.includes(name)));
    };
    const merged = scope.joins
      .filter((join) => joinColumns(join).length > 0)
      .map(({ left, right }) => [...left, ...right]);
    let sets: Source[][] = scope.sources.filter(({ table }) => table).map((source) => [source]);
    for (const tied of [...equated, ...merged]) {
      const joined = sets.filter((set) => set.some((source) => tied.includes(source)));
      if (joined.length > 1) sets = [joined.flat(), ...sets.filter((set) => !joined.includes(set))];
    }
    const repeats = sets.flatMap((set) => {
      const loose = set.filter((source) => !isJoinedByKey(source));
      return loose.filter(({ key }, i) => loose.findIndex((one) => one.key === key) < i).map((source) => [source]);
    });
    const factors = [...sets, ...repeats].map((set) => set.flatMap(({ key }) => key ?? []));
    return factors.length > 1 ? [factors] : [];
  });
}

export function joinsTooMany({ products }: Model, { rows }: Dataset): boolean {
  const sizeOf = (keys: string[]): number =>
    Math.max(1, ...keys.map((key) => rowCount(rows.filter(({ table }) => table.table.key === key))));
  return products.some((sets) => sets.reduce((product, keys) => product * sizeOf(keys), 1) > MAX_PRODUCT);
}

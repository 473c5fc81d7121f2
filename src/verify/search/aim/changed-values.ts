import { tableByKey, type Catalog } from '../../../sql/catalog.js';
import type { Node } from '../../../sql/parse.js';
import { findAll, lastName, literalText } from '../../../sql/walk.js';
import type { Field, TableModel } from '../model/model.js';
import { edgesOf } from '../values/edges.js';
import { arrayElements, valueFamily } from '../values/value.js';
import type { Changes } from './changes.js';

/** The old statement and the new one, each with the catalog that it sees. Empty when there is no pair. */
type Sides = { tree: Node | null; catalog: Catalog }[];

const MAX_CONSTANTS = 8;
/** With these a large number may become as many rows, characters or turns. */
const REPEATING_WORDS = [
  'generate_series',
  'range',
  'repeat',
  'lpad',
  'rpad',
  'array_fill',
  'recursive',
  'loop',
  '^',
  'power',
  'factorial',
];

/** The constants that one statement has and the other lacks, the items of an array's text included. */
function changedConstants(trees: (Node | null)[]): string[] {
  const sides = trees.map(
    (tree) =>
      new Set(
        findAll(tree, 'A_Const')
          .flatMap((constant) => literalText({ A_Const: constant }) ?? [])
          .flatMap((text) => (arrayElements(text).length > 0 ? arrayElements(text) : text)),
      ),
  );
  return sides
    .flatMap((side) => [...side].filter((text) => sides.some((other) => !other.has(text))))
    .slice(0, MAX_CONSTANTS);
}

/** Whether a cast to a type of number was added, dropped or changed. */
export function castsNumbersOtherwise(...trees: (Node | null | undefined)[]): boolean {
  const [old, now] = trees.map((tree) => {
    const types = findAll(tree, 'TypeCast').map(({ typeName }) => lastName(typeName?.names));
    return types
      .filter((baseType) => ['integer', 'decimal'].includes(valueFamily({ baseType, enumValues: null })))
      .sort()
      .join();
  });
  return old !== now;
}

/** The columns whose type the new statement sees changed. With a statement that can't be read, any may have. */
export function retypedFields(tables: TableModel[], sides: Sides): Field[] {
  return tables.flatMap(({ table, fields }) =>
    fields.filter(({ name, used }) => {
      const [old, now] = sides.map(
        ({ catalog }) => tableByKey(catalog, table.key)?.columns.find((one) => one.name === name)?.type,
      );
      return used && (old !== now || sides.some(({ tree }) => !tree));
    }),
  );
}

/**
 * Offers the edges of their types to the fields in what changed, and each changed constant to the fields that may
 * meet it. `words` are those of the statements and of all behind them.
 */
export function offerChangedValues(changes: Changes, fields: Field[], sides: Sides, words: Set<string>): void {
  const trees = sides.map(({ tree }) => tree);
  const mayRepeat = REPEATING_WORDS.some((word) => words.has(word));
  const reach = mayRepeat ? 'near' : castsNumbersOtherwise(...trees) ? 'limit' : 'far';
  for (const field of changes.fields) field.rare = new Set(edgesOf(field.type, field.pool.hints, reach));
  const used = fields.filter(({ used, type }) => used && valueFamily(type) !== 'other');
  for (const constant of changedConstants(trees)) {
    const near = used.filter(({ pool }) =>
      pool.hints.some(({ literals }) => literals.some((text) => [text, ...arrayElements(text)].includes(constant))),
    );
    const isSize = changes.summary.changedSizes.includes(Number(constant));
    for (const field of near.length > 0 || isSize || mayRepeat ? near : used)
      if (valueFamily(field.type) !== 'json') field.favoured.push(constant);
  }
}

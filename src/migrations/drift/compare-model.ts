import type { Model, ModelColumn, ModelTable } from '../../discovery/project/model.js';
import { isRunnerTable } from '../../discovery/project/runner-tables.js';
import { findTable, type Catalog, type Column, type Table } from '../../sql/catalog.js';
import { isStored } from '../../sql/reach.js';
import type { Disagreement } from './disagreement.js';

function tableFor({ name, schema }: ModelTable, catalog: Catalog): Table | undefined {
  // A connection may choose the schema, which the model then leaves unsaid.
  return findTable(catalog, name, schema) ?? (schema ? undefined : catalog.tables.find((table) => table.name === name));
}

function compareColumn(modelled: ModelColumn, column: Column | undefined, table: Table): string | null {
  const { type, notNull } = modelled;
  const name = `\`${table.key}.${modelled.name}\``;
  if (!column) return `has the column ${name}, which the migrations don't build`;
  if (type?.fits && !type.fits.includes(column.baseType))
    return `has ${name} as ${type.name}, where they build ${column.type}`;
  if (notNull === undefined || notNull === column.notNull || !isStored(table)) return null;
  return notNull ? `requires ${name}, which they leave nullable` : `lets ${name} be NULL, which they forbid`;
}

function compareTable(modelled: ModelTable, table: Table | undefined): Disagreement[] {
  const { name } = modelled;
  if (!table) return [{ text: `has the table \`${name}\`, which the migrations don't build`, name, place: modelled }];
  const wrong = modelled.columns.flatMap((place) => {
    const text = compareColumn(
      place,
      table.columns.find((column) => column.name === place.name),
      table,
    );
    return text ? { text, name: place.name, place } : [];
  });
  const lacking = table.columns.filter((column) => !modelled.columns.some((one) => one.name === column.name));
  return [
    ...wrong,
    ...lacking.map((column) => {
      const isRequired = column.notNull && !column.default && !column.identity && !column.generated;
      const text = `lacks the ${isRequired ? 'required ' : ''}column \`${table.key}.${column.name}\``;
      return { text, name: column.name, place: modelled, isHarmless: !isRequired };
    }),
  ];
}

/** An enum is seen through the columns that use it. */
function compareEnums({ enums }: Model, catalog: Catalog): Disagreement[] {
  const columns = catalog.tables.flatMap((table) => table.columns);
  return enums.flatMap((place) => {
    const { name, values } = place;
    const built = columns.find(({ baseType }) => baseType === name)?.enumValues ?? values;
    return [
      ...values
        .filter((value) => !built.includes(value))
        .map((value) => `has the value \`${value}\` in \`${name}\`, which the migrations don't build`),
      ...built.filter((value) => !values.includes(value)).map((value) => `lacks the value \`${value}\` of \`${name}\``),
    ].map((text) => ({ text, name, place }));
  });
}

export function compareModel(model: Model, catalog: Catalog): Disagreement[] {
  const tables = model.tables.map((table) => tableFor(table, catalog));
  // Prisma keeps the table behind a many-to-many relation to itself.
  const lacking = catalog.tables.filter(
    (table) =>
      isStored(table) &&
      !table.partitionOf &&
      !tables.includes(table) &&
      !table.name.startsWith('_') &&
      !isRunnerTable(table.name),
  );
  return [
    ...model.tables.flatMap((table, at) => compareTable(table, tables[at])),
    ...compareEnums(model, catalog),
    ...lacking.map(({ key, name }) => ({ text: `lacks the table \`${key}\``, name, isHarmless: true })),
  ];
}

/** What one revision of a model says and the other does not. */
export function modelChanges(before: Model, after: Model): Disagreement[] {
  const points = ({ tables }: Model): Map<string, ModelColumn> =>
    new Map(
      tables.flatMap((table): [string, ModelColumn][] => [
        [`the table \`${table.name}\``, table],
        ...table.columns.map((column): [string, ModelColumn] => [
          `the column \`${table.name}.${column.name}\``,
          column,
        ]),
      ]),
    );
  const [old, now] = [points(before), points(after)];
  return [...new Set([...now.keys(), ...old.keys()])].flatMap((what) => {
    const [was, is] = [old.get(what), now.get(what)];
    if (was && is && was.type?.name === is.type?.name && was.notNull === is.notNull) return [];
    return {
      text: `${!was ? 'adds' : is ? 'changes' : 'drops'} ${what}, which no migration does`,
      name: (is ?? was)?.name ?? '',
      place: is,
    };
  });
}

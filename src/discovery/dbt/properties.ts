import { dataTest } from './data-tests.js';
import type { DataTest, DeclaredColumns } from './project.js';
import { map, maps, type Yaml } from './yaml.js';

/** What one of a project's YAML files says of a model, a seed, a snapshot or a source's table. */
export interface Properties {
  name: string;
  file: string;
  kind: 'models' | 'seeds' | 'snapshots' | 'sources';
  entry: Yaml;
}

export function propertiesIn(document: Yaml, file: string): Properties[] {
  const named = (['models', 'seeds', 'snapshots'] as const).flatMap((kind) =>
    maps(document[kind]).map((entry) => ({ name: String(entry.name), file, kind, entry })),
  );
  const tables = maps(document.sources).flatMap((source) =>
    maps(source.tables).map((table): Properties => {
      const meta = Object.assign({}, ...[source, table].flatMap((one) => [one.meta, map(one.config).meta])) as Yaml;
      return { name: `${source.name}.${table.name}`, file, kind: 'sources', entry: { ...table, meta } };
    }),
  );
  return [...named, ...tables];
}

export function describedColumns(columns: Yaml[]): DeclaredColumns {
  return {
    columns: columns.map(({ name, data_type }) => ({ name: String(name), type: String(data_type ?? '') })),
    isComplete: false,
  };
}

/** A test is written as its name, or as a map from its name to its arguments. */
function writtenTest(written: unknown, column: unknown, { name: table, file }: Properties): DataTest[] {
  const [[key = '', value] = []] = typeof written === 'string' ? [[written]] : Object.entries(map(written));
  const { test_name: kind = key, ...settings } = map(map(written).test_name ? written : value);
  const given: Yaml = { column_name: column, ...settings, ...map(settings.arguments) };
  const config = { ...settings, ...map(settings.config) };
  if (config.enabled === false) return [];
  const short = String(kind).split('.').at(-1) ?? '';
  const name = String(
    settings.name ?? [short, table, given.column_name ?? given.combination_of_columns ?? []].flat().join('_'),
  );
  const query = { name, file, sql: '', reads: [table], unrendered: 'it is run only with --compile' };
  return [dataTest(query, config, { kind: short, table, arguments: given })];
}

export function testsIn(properties: Properties): DataTest[] {
  const { entry } = properties;
  return [entry, ...maps(entry.columns)].flatMap((owner) =>
    [owner.data_tests ?? owner.tests ?? []].flat().flatMap((written: unknown) => {
      const column = owner.quote ? `"${String(owner.name)}"` : owner.name;
      return writtenTest(written, owner === entry ? undefined : column, properties);
    }),
  );
}

import { dataFromTreeFiles, type DataFile, type DataSource } from '../../../clone-provisioning/data-source.js';
import { createTableSql, inferColumns, type InferredColumn } from '../../../clone-provisioning/data/infer-schema.js';
import { named, quoted } from '../../../clone-provisioning/data/loading/match-names.js';
import type { Engine } from '../../../clone-provisioning/engine.js';
import type { Testbed } from '../../../clone-provisioning/testbed.js';
import { openTestbedFromSql } from '../../../clone-provisioning/testbeds/open-testbed.js';
import { inBuildOrder, seedFor, SIDES, type ModelGraph, type SideName } from '../../../discovery/dbt/model-graph.js';
import type { Project } from '../../../discovery/dbt/read-project.js';
import { snapshotScript } from '../../../discovery/project/schema-project.js';
import { UserError } from '../../../schemas/user-error.js';
import { findTable } from '../../../sql/catalog.js';
import { duckdbSql } from '../../../sql/dialects/duckdb/duckdb-sql.js';
import { hasTwoForms, placeOf, relationOf, withRelations } from './model-sql.js';

/** The graph cut above what a change reaches: each input of those models is a table that the search may fill. */
export interface Cut {
  /** With the rows that the project builds for the inputs. */
  filled: Testbed;
  empty: Testbed;
  /** Why a seed, a source or an untouched model has no table. */
  gaps: Map<string, string>;
  /** The seeds and sources that have a file of rows. */
  withRows: Set<string>;
  close(): Promise<void>;
}

interface RawTable {
  side: SideName;
  name: string;
  columns: InferredColumn[];
  rows?: DataSource;
}

async function rowsFor(project: Project, name: string, data: DataSource | undefined): Promise<DataSource | undefined> {
  const source = project.sources.get(name);
  const files = data?.files.filter(({ format }) => format !== 'sql') ?? [];
  const stems = source ? [name, name.slice(name.indexOf('.') + 1), source.identifier] : [];
  const [given] = stems.flatMap((stem) => named(stem, files, (file) => file.stem));
  const seed = seedFor(project, name);
  return data && given ? { key: data.key, files: [given] } : seed && dataFromTreeFiles(project.tree, [seed.file]);
}

async function rawTable(graph: ModelGraph, side: SideName, name: string, data?: DataSource): Promise<RawTable> {
  const { project } = graph[side];
  if (!project.seeds.has(name) && !project.sources.has(name))
    throw new UserError(`It reads ${name}, which is a snapshot, a Python model or from a package.`);
  const rows = await rowsFor(project, name, data);
  const types = new Map(Object.entries(seedFor(project, name)?.columnTypes ?? {}));
  const columns = rows ? await inferColumns(rows.files[0] as DataFile, duckdbSql) : project.sources.get(name)?.columns;
  if (columns)
    return {
      side,
      name,
      rows,
      columns: columns.map((one) => ({ ...one, type: `${types.get(one.name) ?? one.type}` })),
    };
  throw new UserError(
    `The source ${name} has no rows here. Give a file for it with --data, or a data_type for each of its columns.`,
  );
}

/** The rest of a message about data quotes the rows. */
function gapOf(error: unknown): string {
  if (!(error instanceof UserError)) throw error;
  const place = /^\S+:\d+(?=:)/.exec(error.message)?.[0];
  return place ? `The row at ${place} could not be loaded.` : error.message;
}

/** In the search both forms of an edited seed show the same rows, so that only the SQL can make a difference. */
function inputSql(graph: ModelGraph, name: string, { catalog }: Testbed): string {
  const forms = SIDES.map((side) => {
    const { schema, table } = placeOf(graph, side, name);
    return { side, schema, columns: findTable(catalog, table, schema)?.columns ?? [] };
  });
  const all = new Map(forms.flatMap(({ columns }) => columns.map((column) => [column.name, column])));
  if (all.size === 0) return '';
  const { schema, table } = placeOf(graph, null, name);
  const views = forms.map(({ side, schema: own, columns }) => {
    const list = columns.map(({ name: column, type }) => `${quoted(column)}::${type} AS ${quoted(column)}`);
    return `CREATE SCHEMA IF NOT EXISTS ${quoted(own)};
      CREATE VIEW ${relationOf(graph, side, name)} AS SELECT ${list.join(', ')} FROM ${relationOf(graph, null, name)};`;
  });
  return createTableSql(table, [...all.values()], schema) + (hasTwoForms(graph, name) ? views.join('\n') : '');
}

export async function cutGraph(graph: ModelGraph, engine: Engine, data?: DataSource, seed?: number): Promise<Cut> {
  const gaps = new Map<string, string>();
  const [raws, inputs] = [new Map<string, RawTable>(), new Set<string>()];
  for (const side of SIDES)
    for (const model of inBuildOrder(graph[side].models, graph.affected))
      for (const name of model.reads) {
        const [isModel, relation] = [graph[side].models.has(name), relationOf(graph, side, name)];
        if (graph.affected.has(model.name) && !(isModel && graph.affected.has(name))) inputs.add(name);
        if (isModel || raws.has(relation)) continue;
        await rawTable(graph, side, name, data).then(
          (raw) => raws.set(relation, raw),
          (error: unknown) => gaps.set(name, gapOf(error)),
        );
      }
  const tables = [...raws.values()].map((raw) => ({ ...raw, ...placeOf(graph, raw.side, raw.name) }));
  const ddl = tables.map(({ table, columns, schema }) => createTableSql(table, columns, schema)).join('');
  const files = tables.flatMap(
    ({ rows, schema, table }) => rows?.files.map((file) => ({ ...file, stem: `${schema}.${table}` })) ?? [],
  );
  const key = JSON.stringify(tables.map(({ rows }) => rows?.key));
  const raw = await openTestbedFromSql(engine, ddl, { data: files.length > 0 ? { key, files } : undefined, seed });
  const upstream = inBuildOrder(graph.head.models, inputs, (name) => !graph.affected.has(name));
  const scripts = upstream.map((model) => {
    const select = withRelations(model, (name) => relationOf(graph, null, name));
    return snapshotScript(model.name, `CREATE TABLE ${relationOf(graph, null, model.name)} AS (${select}\n)`);
  });
  const built = await raw.migrate(scripts);
  for (const { file, reason } of built.gaps) gaps.set(file, `It reads ${file}, which fails: ${reason}`);
  if (raw.hasUserData)
    await built
      .withRows({ size: 'small' }, async () => {})
      .catch((error: unknown) => tables.forEach(({ name }) => gaps.set(name, gapOf(error))));
  const schema = [...inputs].map((name) => inputSql(graph, name, built)).join('\n');
  const empty = await openTestbedFromSql(engine, schema, { seed });
  return {
    filled: empty.withRowsOf(built),
    empty,
    gaps,
    withRows: new Set(tables.flatMap(({ name, rows }) => (rows ? name : []))),
    close: async () => void (await Promise.allSettled([raw.close(), empty.close()])),
  };
}

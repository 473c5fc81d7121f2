import { dataFromTreeFiles, type DataFile, type DataSource } from '../../clone-provisioning/data-source.js';
import { generateRows } from '../../clone-provisioning/data/generate/generate-rows.js';
import { createTableSql, inferColumns, type InferredColumn } from '../../clone-provisioning/data/infer-schema.js';
import { loadData } from '../../clone-provisioning/data/load-data.js';
import { named } from '../../clone-provisioning/data/loading/match-names.js';
import { readDuckTables } from '../../clone-provisioning/engines/duckdb/read-catalog.js';
import type { Clone } from '../../clone-provisioning/engine.js';
import { UserError } from '../../schemas/user-error.js';
import { duckdbSql } from '../../sql/dialects/duckdb/duckdb-sql.js';
import { seedFor } from './model-graph.js';
import type { Project } from './read-project.js';

export interface RawInput {
  clone: Clone;
  data?: DataSource;
  seed: number;
}

async function fileFor(project: Project, name: string, data: DataSource | undefined): Promise<DataFile | undefined> {
  const source = project.sources.get(name);
  const files = data?.files.filter(({ format }) => format !== 'sql') ?? [];
  const stems = source ? [name, name.slice(name.indexOf('.') + 1), source.identifier] : [];
  const [given] = stems.flatMap((stem) => named(stem, files, (file) => file.stem));
  const seed = seedFor(project, name);
  return given ?? (seed && (await dataFromTreeFiles(project.tree, [seed.file])).files[0]);
}

/**
 * Makes `table` for a seed or a source: from a file, or else with generated rows for the columns that the project
 * declares. Throws a UserError or SqlError when it can't.
 */
export async function makeRawTable(
  { clone, data, seed }: RawInput,
  project: Project,
  name: string,
  table: string,
): Promise<'user' | 'generated'> {
  const file = await fileFor(project, name, data);
  const declared = project.sources.get(name)?.columns;
  if (!file && !declared)
    throw new UserError(
      `The source ${name} has no rows here. Give a file for it with --data, or a data_type for each of its columns.`,
    );
  const types = seedFor(project, name)?.columnTypes ?? {};
  const withType = (column: InferredColumn): InferredColumn =>
    Object.hasOwn(types, column.name) ? { ...column, type: String(types[column.name]) } : column;
  await clone.query(
    createTableSql(table, file ? (await inferColumns(file, duckdbSql)).map(withType) : (declared ?? [])),
  );
  const catalog = { ...(await readDuckTables(clone)), functions: {} };
  if (file) await loadData(clone, catalog, { key: name, files: [{ ...file, stem: table }] });
  else await generateRows(clone, catalog, { tables: [table], size: 'small' }, seed);
  return file ? 'user' : 'generated';
}

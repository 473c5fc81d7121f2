import { dataFromTreeFiles, type DataFile, type DataSource } from '../../../clone-provisioning/data-source.js';
import { inferColumns, type InferredColumn } from '../../../clone-provisioning/data/infer-schema.js';
import { named } from '../../../clone-provisioning/data/loading/match-names.js';
import { SqlError } from '../../../clone-provisioning/engine.js';
import type { Testbed } from '../../../clone-provisioning/testbed.js';
import { inBuildOrder, SIDES, type SideName } from '../../../discovery/dbt/model-graph.js';
import { snapshotScript } from '../../../discovery/project/schema-project.js';
import { UserError } from '../../../schemas/user-error.js';
import type { Build } from './build.js';
import { hasTwoForms, placeOf, relationOf, runnable } from './model-sql.js';
import { spelledAsRead, tableSql } from './table-sql.js';

/** The inputs of a cut that can be built from seeds and files of rows. */
export interface ProjectRows {
  testbed: Testbed;
  built: Set<string>;
  /** Why rows that the project has were not used. */
  notes: string[];
}

interface Loaded {
  side: SideName;
  name: string;
  columns: InferredColumn[];
  rows: DataSource;
}

function givenFile({ graph, data }: Build, side: SideName, name: string): DataFile | undefined {
  const table = graph[side].rawTables.get(name);
  const files = data?.files.filter(({ format }) => format !== 'sql') ?? [];
  const stems = table && table.kind !== 'seed' ? [name, name.slice(name.indexOf('.') + 1), table.identifier] : [];
  return stems.flatMap((stem) => named(stem, files, (file) => file.stem))[0];
}

/** The rest of a message about data quotes the rows. */
function noteOn(error: unknown): string {
  if (!(error instanceof UserError)) throw error;
  const place = /^\S+:\d+(?=:)/.exec(error.message)?.[0];
  return `${place ? `The row at ${place} could not be loaded.` : error.message} Models that read it were compared on searched rows only.`;
}

async function load(build: Build, side: SideName, name: string): Promise<Loaded> {
  const { tree, rawTables } = build.graph[side];
  const { file = '', columnTypes = {} } = rawTables.get(name) ?? {};
  const given = givenFile(build, side, name);
  const rows = given ? { key: build.data?.key ?? '', files: [given] } : await dataFromTreeFiles(tree, [file]);
  const types = new Map(Object.entries(columnTypes).map(([column, type]) => [column.toLowerCase(), String(type)]));
  const columns = (await inferColumns(rows.files[0] as DataFile, build.engine.dialect)).map((column) => {
    const declared = types.get(column.name.toLowerCase());
    return { name: spelledAsRead(build, column.name), type: declared ? build.translate.type(declared) : column.type };
  });
  if (new Set(columns.map((column) => column.name.toLowerCase())).size < columns.length)
    throw new UserError(`${rows.files[0]?.path} has two columns of one name.`);
  return { side, name, rows, columns };
}

/** Tells whether all above a name is rendered, untouched by the change, and ends in files of rows. */
function rowsFinder(build: Build): (name: string) => boolean {
  const { head, base, affected } = build.graph;
  const known = new Map<string, boolean>();
  const hasFile = (side: SideName, name: string): boolean =>
    Boolean(build.graph[side].rawTables.get(name)?.file ?? givenFile(build, side, name));
  const hasRows = (name: string): boolean => {
    if (known.has(name)) return known.get(name) as boolean;
    // It stands for a circle until the answer is known.
    known.set(name, false);
    const model = head.models.get(name) ?? base.models.get(name);
    const found = model
      ? !model.unrendered && !affected.has(name) && model.reads.every(hasRows)
      : SIDES.some((side) => hasFile(side, name));
    known.set(name, found);
    return found;
  };
  return hasRows;
}

export async function buildProjectRows(build: Build, inputs: string[]): Promise<ProjectRows> {
  const { graph } = build;
  const wanted = inputs.filter(rowsFinder(build));
  const upstream = inBuildOrder(graph.head.models, wanted);
  const notes: string[] = [];
  const tables: Loaded[] = [];
  for (const name of new Set([...wanted, ...upstream.flatMap(({ reads }) => reads)]))
    for (const side of SIDES.filter((one) => graph[one].rawTables.has(name)).slice(hasTwoForms(build, name) ? 0 : -1))
      await load(build, side, name).then(
        (table) => tables.push(table),
        (error: unknown) => notes.push(noteOn(error)),
      );
  const ddl = tables.map(({ side, name, columns }) => tableSql(placeOf(build, side, name), columns)).join('\n');
  const files = tables.flatMap(({ side, name, rows }) => {
    const { schema, table } = placeOf(build, side, name);
    return rows.files.map((file) => ({ ...file, stem: `${schema}.${table}` }));
  });
  const raw = await build.open(
    ddl,
    files.length > 0 ? { key: JSON.stringify(tables.map(({ rows }) => rows.key)), files } : undefined,
  );
  if (!raw.hasUserData) return { testbed: raw, built: new Set(), notes };

  const scripts = upstream.map(({ name, sql }) => {
    const select = runnable(build, sql, (one) => relationOf(build, null, one));
    return snapshotScript(name, `CREATE TABLE ${relationOf(build, null, name)} AS (${select}\n)`);
  });
  const testbed = await raw.migrate(scripts);
  const probes = wanted.map((name) => ({
    sql: SIDES.map((side) => `SELECT 1 FROM ${relationOf(build, side, name)} LIMIT 0`).join(';'),
  }));
  const results = await testbed
    .withRows({ size: 'small' }, (clone) => clone.batch(probes))
    .catch((error: unknown) => (notes.push(noteOn(error)), []));
  const built = wanted.filter((_, at) => results[at] && !(results[at] instanceof SqlError));
  const [gap] = testbed.gaps;
  if (gap)
    notes.push(
      `${gap.file} could not be built, so the models that read it were compared on searched rows only: ${gap.reason}`,
    );
  return { testbed, built: new Set(built), notes };
}

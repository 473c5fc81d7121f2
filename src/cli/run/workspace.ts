import { dataFromDisk } from '../../clone-provisioning/data-source.js';
import { discoverProjects } from '../../discovery/discover.js';
import { projectFor } from '../../discovery/project-for.js';
import type { Engine } from '../../clone-provisioning/engine.js';
import { openEngine, dialectOfEngine, engineFor, isExecutable } from '../../clone-provisioning/engines/open-engine.js';
import { openTestbed } from '../../clone-provisioning/testbeds/open-testbed.js';
import { emptyProject, type SchemaProject } from '../../discovery/project/schema-project.js';
import type { SourceSessions } from '../../clone-provisioning/testbeds/source-sessions.js';
import type { Testbed } from '../../clone-provisioning/testbed.js';
import { gapNote } from '../../review/findings/gap-note.js';
import type { Config } from '../../schemas/config.js';
import { UserError } from '../../schemas/user-error.js';
import { DEFAULT_DIALECT } from '../../sql/dialect.js';
import { tryParse } from '../../sql/parse.js';
import { tablesOf } from '../../sql/tables.js';
import type { Flags } from '../options/command.js';
import { jdbcOptions } from '../options/jdbc-flags.js';
import { progress, remark } from '../terminal/output.js';
import { engineOptions, loadConfig, pathWithin, repositoryRoot, schemaOnDisk } from '../options/settings.js';
import { inSyntax } from '../../sql/syntax.js';

export { engineOptions, loadConfig };

export interface Workspace {
  testbed: Testbed;
  config: Config;
  engine: Engine;
}

async function findProject({ schema, variables, transaction }: Config): Promise<SchemaProject | null> {
  const place = schemaOnDisk(schema);
  const projects = place ? await discoverProjects(place.tree, { schema: place.path, variables, transaction }) : [];
  const here = pathWithin(repositoryRoot() ?? '.', '.') ?? '.';
  return projectFor(
    projects.filter(({ dialect }) => isExecutable(dialect)),
    `${here}/`,
  );
}

/** Stops early when statements name tables and there is no schema at all. */
export function requireSchema({ catalog, hasUserData }: Testbed, statements: string[]): void {
  const [table] = statements.flatMap((sql) => {
    const tree = tryParse(sql);
    return tree ? tablesOf(tree).filter((name) => !/^(pg_|sqlite_|information_schema\.)/.test(name)) : [];
  });
  if (table === undefined || catalog.tables.length > 0 || hasUserData) return;
  throw new UserError(
    `No schema was found, and the SQL uses the table ${table}.`,
    'Name a SQL file or a folder of migrations with --schema.',
  );
}

async function withTestbed<T>(
  flags: Flags,
  config: Config,
  open: (engine: Engine) => Promise<Testbed>,
  use: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const engine = await openEngine({ ...engineOptions(flags), engine: config.engine, jdbc: jdbcOptions(flags) });
  let testbed: Testbed | undefined;
  try {
    return await inSyntax(engine.dialect.syntax, async () => {
      testbed = await open(engine);
      gapNote(testbed).forEach(remark);
      return use({ testbed, config, engine });
    });
  } finally {
    testbed?.notes.forEach((note) => remark(note));
    await testbed?.close().catch(() => undefined);
    await engine.close();
  }
}

async function withCluster<T>(flags: Flags, config: Config, use: (workspace: Workspace) => Promise<T>): Promise<T> {
  if (flags.schema ?? flags.data)
    throw new UserError('A cluster has its own schema and rows.', 'Leave out --schema and --data.');
  const { openClusterTestbed } = await import('../../clone-provisioning/testbeds/cluster-testbed.js');
  const open = async (engine: Engine): Promise<Testbed> =>
    engine.can.cluster
      ? openClusterTestbed(engine, flags.seed)
      : Promise.reject(new UserError('--jdbc-url is for Spark.', 'Add --engine spark.'));
  progress('Connecting to the cluster');
  return withTestbed(flags, config, open, use);
}

/** Opens the engine, the schema and the data that the flags and the config name. With no schema, it is empty. */
export async function withWorkspace<T>(flags: Flags, use: (workspace: Workspace) => Promise<T>): Promise<T> {
  const config = await loadConfig(flags);
  if (jdbcOptions(flags)) return withCluster(flags, config, use);
  const project = (await findProject(config)) ?? emptyProject();
  const data = config.data === undefined ? undefined : await dataFromDisk(config.data);
  progress('Building the schema');
  const isOnlyData = project.scripts.length === 0 && data?.files.some(({ format }) => format === 'database');
  const chosen = { ...config, engine: engineFor(isOnlyData ? 'sqlite' : project.dialect, config.engine) };
  return withTestbed(flags, chosen, (engine) => openTestbed({ engine, project, data, seed: flags.seed }), use);
}

/** As `withWorkspace`, but on the existing database of `--source-url` when there is one. */
export async function withSourceOrWorkspace<T>(
  flags: Flags,
  use: (workspace: Workspace, source: SourceSessions | null) => Promise<T>,
): Promise<T> {
  const options = engineOptions(flags);
  if (!options.sourceUrl) return withWorkspace(flags, (workspace) => use(workspace, null));
  const { SourceSessions } = await import('../../clone-provisioning/testbeds/source-sessions.js');
  const { openSourceTestbed } = await import('../../clone-provisioning/testbeds/source-testbed.js');
  const config = await loadConfig(flags);
  if (config.engine && dialectOfEngine(config.engine) !== DEFAULT_DIALECT)
    throw new UserError(
      `--source-url is a PostgreSQL database, and the engine is ${config.engine}.`,
      'Leave out one of them.',
    );
  const source = new SourceSessions(options.sourceUrl, options.timeoutMs);
  progress("Reading the source's schema");
  try {
    return await withTestbed(
      flags,
      config,
      (engine) => openSourceTestbed(engine, source, flags.seed),
      (workspace) => use(workspace, source),
    );
  } finally {
    await source.close();
  }
}

import { dataFromDisk } from '../clone-provisioning/data/data-source.js';
import { discoverProjects } from '../clone-provisioning/discovery/discover.js';
import { projectFor } from '../clone-provisioning/discovery/project-for.js';
import type { Engine } from '../clone-provisioning/engine.js';
import { openEngine } from '../clone-provisioning/open-engine.js';
import { openTestbed } from '../clone-provisioning/open-testbed.js';
import { emptyProject, type SchemaProject } from '../clone-provisioning/schema-project.js';
import type { Testbed } from '../clone-provisioning/testbed.js';
import { gapNote } from '../review/open-databases.js';
import { isExecutable } from '../review/sort-by-database.js';
import type { Config } from '../schemas/config.js';
import { UserError } from '../schemas/user-error.js';
import { tryParse } from '../sql/parse.js';
import { tablesOf } from '../sql/tables.js';
import type { Flags } from './command.js';
import { progress, remark } from './output.js';
import { engineOptions, loadConfig, pathWithin, repositoryRoot, schemaOnDisk } from './settings.js';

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
    return tree ? tablesOf(tree).filter((name) => !/^(pg_|information_schema\.)/.test(name)) : [];
  });
  if (table === undefined || catalog.tables.length > 0 || hasUserData) return;
  throw new UserError(
    `No schema was found, and the SQL uses the table ${table}.`,
    'Name a SQL file or a folder of migrations with --schema.',
  );
}

/** Opens the engine, the schema and the data that the flags and the config name. With no schema, it is empty. */
export async function withWorkspace<T>(flags: Flags, use: (workspace: Workspace) => Promise<T>): Promise<T> {
  const config = await loadConfig(flags);
  const project = (await findProject(config)) ?? emptyProject();
  const data = config.data === undefined ? undefined : await dataFromDisk(config.data);
  progress('Building the schema');
  const engine = await openEngine({ ...engineOptions(flags), engine: config.engine });
  try {
    const testbed = await openTestbed({ engine, project, data, seed: flags.seed });
    try {
      gapNote(testbed).forEach(remark);
      return await use({ testbed, config, engine });
    } finally {
      await testbed.close();
    }
  } finally {
    await engine.close();
  }
}

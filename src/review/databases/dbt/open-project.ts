import { foldersOf, readProjectFile } from '../../../discovery/dbt/find-projects.js';
import { readModelGraph, type ModelGraph } from '../../../discovery/dbt/model-graph.js';
import { emptyProject } from '../../../discovery/project/schema-project.js';
import type { Skipped } from '../../../schemas/report.js';
import type { DatabaseWork, ReviewContext, Work } from '../../comparison/database.js';
import { dataOf } from '../files/open-database.js';
import { cutGraph } from './cut-graph.js';
import { modelStatements } from './model-statements.js';

/** What changed and is never run: snapshots, tests, analyses, and the incremental branch of a model. */
async function neverRun({ source }: ReviewContext, root: string, { base, head }: ModelGraph): Promise<Skipped[]> {
  const settings = (await readProjectFile(source.head, root)) ?? {};
  const folders = (['snapshots', 'tests', 'analyses'] as const).flatMap((kind) => foldersOf(root, settings, kind));
  const others = source.changed
    .filter(({ path, status }) => status !== 'removed' && /\.sql$/i.test(path))
    .filter(({ path }) => folders.some((folder) => path.startsWith(folder)))
    .map(({ path }) => ({ file: path, detail: 'Only the models of a dbt project are built.' }));
  const detail = 'Models are built in full, so what it does on an incremental run was not checked.';
  const incremental = [...head.models.values()]
    .filter(({ name, incremental: words }) => words !== (base.models.get(name)?.incremental ?? ''))
    .map(({ file }) => ({ file, detail }));
  return [...others, ...incremental].map((entry) => ({ ...entry, line: 1, reason: 'dynamic_sql' }));
}

/** A project is a database when the change reaches any of its models. */
export async function openProject(context: ReviewContext, root: string): Promise<Work> {
  const { source, config, options } = context;
  const graph = await readModelGraph(source, root, config.variables);
  const database: DatabaseWork = {
    engine: 'duckdb',
    async withDatabase(engine, use) {
      options.onProgress?.('Building the inputs of the dbt models');
      const cut = await cutGraph(graph, engine, await dataOf(source.head, context), options.seed);
      const schema = {
        base: cut.filled,
        head: cut.filled,
        project: emptyProject(),
        schemaChange: null,
        statistics: null,
      };
      try {
        return await use({
          ...schema,
          changes: [],
          queries: async () => [],
          sources: [() => modelStatements(graph, cut)],
        });
      } finally {
        await cut.close();
      }
    },
  };
  const isReached = [...graph.affected].some((name) => graph.base.models.has(name) || graph.head.models.has(name));
  return { databases: isReached ? [database] : [], skipped: await neverRun(context, root, graph) };
}

import type { Engine } from '../../clone-provisioning/engine.js';
import type { DatabaseWork, SchemaSource } from '../comparison/database.js';
import { findDbtProjects } from '../dbt/dbt-projects.js';

const DBT_FILE = /\.(sql|csv|ya?ml)$/i;

export const dbtProjects: SchemaSource = async (context, reviews) => {
  const { source, config, options } = context;
  const paths = source.changed.flatMap(({ path, previousPath }) => [path, previousPath ?? path]).filter(reviews);
  const projects = paths.some((path) => DBT_FILE.test(path)) ? await findDbtProjects(source.head) : [];
  const databases = projects
    .filter((project) => paths.some((path) => project.owns(path)))
    .map(({ root }): DatabaseWork => ({
      engine: 'duckdb',
      async withDatabase<T>(engine: Engine): Promise<T> {
        const { reviewDbt } = await import('../dbt/review-dbt.js');
        const data = await (await import('./files/open-database.js')).dataOf(source.head, context);
        const { seed = 1, onProgress, budgetSeconds = 60 } = options;
        const input = { source, root, data, variables: config.variables, seed, onProgress };
        const deadline = Date.now() + budgetSeconds * 1000;
        return (await reviewDbt({ ...input, deadline, openEngine: async () => engine })) as T;
      },
    }));
  return { databases, owns: (path) => projects.some((project) => project.owns(path)) };
};

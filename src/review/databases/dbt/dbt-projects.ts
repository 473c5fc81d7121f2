import { findDbtProjects } from '../../../discovery/dbt/find-projects.js';
import type { SchemaSource } from '../../comparison/database.js';

const DBT_FILE = /\.(sql|py|csv|ya?ml)$/i;

/** Each dbt project that the change touches is a database of its own. */
export const dbtProjects: SchemaSource = async (context, reviews) => {
  const { source } = context;
  const paths = source.changed.flatMap(({ path, previousPath }) => [path, previousPath ?? path]).filter(reviews);
  const projects = paths.some((path) => DBT_FILE.test(path)) ? await findDbtProjects(source.head) : [];
  const touched = projects.filter(({ owns }) => paths.some(owns));
  const work =
    touched.length > 0
      ? await (await import('./read-projects.js')).readProjects(context, projects, touched)
      : { databases: [] };
  return { ...work, owns: (path) => projects.some((project) => project.owns(path)) };
};

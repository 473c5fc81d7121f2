import { findDbtProjects } from '../../../discovery/dbt/find-projects.js';
import type { SchemaSource, Work } from '../../comparison/database.js';

const DBT_FILE = /\.(sql|csv|ya?ml)$/i;

/** Each dbt project that the change touches is a database of its own. */
export const dbtProjects: SchemaSource = async (context, reviews) => {
  const { source } = context;
  const paths = source.changed.flatMap(({ path, previousPath }) => [path, previousPath ?? path]).filter(reviews);
  const projects = paths.some((path) => DBT_FILE.test(path)) ? await findDbtProjects(source.head) : [];
  const found: Work[] = [];
  for (const { root, owns } of projects)
    if (paths.some(owns)) found.push(await (await import('./open-project.js')).openProject(context, root));
  return {
    databases: found.flatMap(({ databases }) => databases),
    skipped: found.flatMap(({ skipped = [] }) => skipped),
    owns: (path) => projects.some((project) => project.owns(path)),
  };
};

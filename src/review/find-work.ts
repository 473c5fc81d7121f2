import { mayDefineSchema } from '../discovery/scripts/schema-paths.js';
import type { ChangeSource } from '../extract/change-source.js';
import { findStatementChanges } from '../extract/changes/statement-changes.js';
import type { Config } from '../schemas/config.js';
import { findDbtProjects } from './dbt/dbt-projects.js';
import { pathFilter } from './read-config.js';
import type { ReviewOptions } from './review-options.js';
import type { Work } from './work.js';

const DBT_FILE = /\.(sql|csv|ya?ml)$/i;

/** Sorts a change into what must be run where. Most changes hold no SQL, so each step is taken only if needed. */
export async function findWork(source: ChangeSource, config: Config, options: ReviewOptions): Promise<Work> {
  if (options.looseFiles) return (await import('./loose-files.js')).looseFilesWork({ source, config, options });

  const included = await pathFilter(config);
  const paths = source.changed.flatMap(({ path, previousPath }) => [path, previousPath ?? path]).filter(included);
  const dbtProjects = paths.some((path) => DBT_FILE.test(path)) ? await findDbtProjects(source.head) : [];
  const dbtRoots = dbtProjects.filter((project) => paths.some((path) => project.owns(path))).map(({ root }) => root);
  const reviews = (path: string): boolean => included(path) && !dbtProjects.some((project) => project.owns(path));

  const mayTouchSchema = (path: string): boolean =>
    mayDefineSchema(path) || (config.schema !== undefined && path.startsWith(config.schema));
  if (!paths.filter(reviews).some(mayTouchSchema)) {
    const { changes, skipped } = await findStatementChanges(source, { reviews, variables: config.variables });
    if (changes.length === 0) return { changes, databases: [], unexecuted: [], dbtRoots, skipped };
  }
  const { sortByDatabase } = await import('./sort-by-database.js');
  return { ...(await sortByDatabase({ source, config, options }, reviews)), dbtRoots };
}

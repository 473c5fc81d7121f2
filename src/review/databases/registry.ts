import type { OrmChange } from '../../extract/orm/orm-change.js';
import { findOrmChanges } from '../../extract/orm/orm-changes.js';
import type { ReviewContext, SchemaSource, Work } from '../comparison/database.js';
import { pathFilter } from '../config/read-config.js';
import { dbtProjects } from './dbt/dbt-projects.js';
import { schemaFiles } from './files/schema-files.js';

/** In order: a file goes to the first source that owns it. */
// prettier-ignore
const SCHEMA_SOURCES: SchemaSource[] = [
  dbtProjects,
  schemaFiles,
];

export type AllWork = Required<Omit<Work, 'owns'>> & { ormChanges: OrmChange[] };

/** Sorts a change into what must be run where, without starting an engine. */
export async function findWork(context: ReviewContext): Promise<AllWork> {
  const included = await pathFilter(context.config);
  const sources = context.options.looseFiles ? [(await import('./files/loose-files.js')).looseFiles] : SCHEMA_SOURCES;
  const found: Work[] = [];
  for (const source of sources) {
    const earlier = [...found];
    found.push(await source(context, (path) => included(path) && !earlier.some((work) => work.owns?.(path))));
  }
  return {
    databases: found.flatMap(({ databases }) => databases),
    changes: found.flatMap(({ changes = [] }) => changes),
    unexecuted: found.flatMap(({ unexecuted = [] }) => unexecuted),
    skipped: found.flatMap(({ skipped = [] }) => skipped),
    ormChanges: context.options.sqlOnly ? [] : await findOrmChanges(context.source, included),
  };
}

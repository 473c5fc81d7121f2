import { findOrmChanges } from '../../extract/orm/orm-changes.js';
import type { ReviewContext, SchemaSource, Work } from '../comparison/database.js';
import { pathFilter } from '../config/read-config.js';
import { unrunOrmCode } from '../findings/orm-code.js';
import { dbtProjects } from './dbt/dbt-projects.js';
import { schemaFiles } from './files/schema-files.js';

/** What the project's own commands send adds to what its files say. */
const recordedOrFiles: SchemaSource = async (context, reviews) => {
  const { commands } = context.options;
  if (!commands?.migrate && !commands?.run) return schemaFiles(context, reviews);
  return (await import('./recorded/recorded-database.js')).recordedDatabase(context, reviews, commands);
};

/** In order: a file goes to the first source that owns it. */
// prettier-ignore
const SCHEMA_SOURCES: SchemaSource[] = [
  dbtProjects,
  recordedOrFiles,
];

export type AllWork = Required<Omit<Work, 'owns' | 'unchecked'>> & { notes: string[] };

/** Sorts a change into what must be run where, without starting an engine. */
export async function findWork(context: ReviewContext): Promise<AllWork> {
  const included = await pathFilter(context.config);
  const sources = context.options.looseFiles ? [(await import('./files/loose-files.js')).looseFiles] : SCHEMA_SOURCES;
  const found: Work[] = [];
  for (const source of sources) {
    const earlier = [...found];
    found.push(await source(context, (path) => included(path) && !earlier.some((work) => work.owns?.(path))));
  }
  const ormChanges = context.options.sqlOnly ? [] : await findOrmChanges(context.source, included);
  const orm = await unrunOrmCode(ormChanges, found.find(({ unchecked }) => unchecked)?.unchecked);
  return {
    databases: found.flatMap(({ databases }) => databases),
    changes: found.flatMap(({ changes = [] }) => changes),
    unexecuted: found.flatMap(({ unexecuted = [] }) => unexecuted),
    skipped: [...found.flatMap(({ skipped = [] }) => skipped), ...orm.skipped],
    notes: orm.notes,
  };
}

import { DEFAULT_DIALECT, type DialectName } from '../../sql/dialect.js';
import type { Objection, SchemaGap, Script, ToolTraits } from '../project/schema-project.js';
import { dialectOfPath, likelyDialect, shownDialect } from './dialects.js';
import { expandIncludes } from './includes.js';
import { outlineOf, type Outline } from './outline.js';
import type { Repository } from './repository.js';
import { fillTemplate, resolveVariables, type Variables } from './templates.js';

/** What the finders share. */
export interface Search {
  repository: Repository;
  variables: Record<string, string>;
}

/** One description of a schema. Several may describe the same database, and are then merged. */
export interface Candidate {
  root: string;
  tool: string;
  form: 'migrations' | 'code' | 'snapshot';
  dialect: DialectName;
  scripts: Script[];
  files: string[];
  prelude: string[];
  gaps: SchemaGap[];
  queryPaths: string[];
  twins: string[];
  codeFiles: string[];
  variables: Variables;
  outline: Outline;
  traits: ToolTraits;
  objections: Objection[];
  dumps: Script[][];
}

type Found = Pick<Candidate, 'root' | 'tool' | 'form' | 'scripts' | 'files'> &
  Partial<Pick<Candidate, 'dialect' | 'prelude' | 'gaps' | 'codeFiles' | 'traits' | 'objections'>>;

/** Completes what a finder found: includes read, variables filled in and the dialect told. */
export async function toCandidate({ repository, variables: given }: Search, found: Found): Promise<Candidate> {
  const templates = await expandIncludes(repository, found.scripts);
  const variables = resolveVariables(
    templates.map(({ sql }) => sql),
    given,
  );
  const fill = (sql: string): string => fillTemplate(sql, variables.values);
  const scripts = templates.map(({ sql, down, ...script }) => {
    return { ...script, sql: fill(sql), down: down && { ...down, sql: fill(down.sql) } };
  });
  const texts = scripts.map(({ sql }) => sql);
  const [shown, byPath] = [await shownDialect(repository, found.root, texts), dialectOfPath(found.root)];
  const ownFiles = new Set(found.scripts.map(({ file }) => file));
  const included = scripts.map(({ file }) => file).filter((file) => !ownFiles.has(file));
  return {
    ...{ gaps: [], queryPaths: [], twins: [], codeFiles: [], objections: [], dumps: [] },
    ...found,
    prelude: found.prelude ?? [],
    traits: found.traits ?? {},
    dialect:
      found.dialect ??
      (shown === DEFAULT_DIALECT ? shown : (byPath ?? shown)) ??
      (await likelyDialect(repository, found.root, texts)) ??
      DEFAULT_DIALECT,
    files: [...new Set([...found.files, ...included])],
    scripts,
    variables,
    outline: outlineOf(texts),
  };
}

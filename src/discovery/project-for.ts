import { DEFAULT_DIALECT } from '../sql/dialect.js';
import type { SchemaProject } from './project/schema-project.js';
import { dialectOfPath } from './scripts/dialects.js';
import { isWithin, sharedDepth } from './scripts/repository.js';

function best(projects: SchemaProject[], score: (project: SchemaProject) => number): SchemaProject[] {
  const top = Math.max(...projects.map(score));
  return projects.filter((project) => score(project) === top);
}

/**
 * The database that a file belongs to: the one that lists it, or else the nearest. Earlier projects win ties.
 * Given the `sql` of a statement in the file, a database that has its tables comes before a nearer one.
 */
export function projectFor(projects: SchemaProject[], path: string, sql = ''): SchemaProject | null {
  const owner =
    projects.find(({ scripts }) => scripts.some(({ file }) => file === path)) ??
    projects.find(({ files }) => files.includes(path)) ??
    projects.find(({ queryPaths = [] }) => queryPaths.some((root) => isWithin(path, root)));
  if (owner || projects.length < 2) return owner ?? projects[0] ?? null;
  const named = dialectOfPath(path);
  const words = new Set(sql.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
  const scores: ((project: SchemaProject) => number)[] = [
    ({ dialect }) => Number(dialect === named),
    ({ tables = [] }) => Number(tables.some((table) => words.has(table))),
    // Some sets of migrations only add to another's tables.
    ({ tables = [] }) => Number(tables.length > 0),
    ({ root, twins = [], queryPaths = [] }) =>
      Math.max(...[root, ...twins, ...queryPaths].map((place) => sharedDepth(place, path))),
    ({ dialect }) => Number(dialect === DEFAULT_DIALECT),
    ({ tables = [] }) => tables.filter((table) => words.has(table)).length,
  ];
  return scores.reduce(best, projects)[0] ?? null;
}

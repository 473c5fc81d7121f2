import type { SchemaProject } from '../schema-project.js';

function sharedDepth(a: string, b: string): number {
  const [left, right] = [a.split('/'), b.split('/')];
  const depth = left.findIndex((part, index) => part !== right[index]);
  return depth < 0 ? left.length : depth;
}

function isWithin(path: string, root: string): boolean {
  return path === root || path.startsWith(`${root}/`);
}

/** The database that a file belongs to: the one that lists it, or else the nearest. Earlier projects win ties. */
export function projectFor(projects: SchemaProject[], path: string): SchemaProject | null {
  const owner =
    projects.find(({ scripts }) => scripts.some(({ file }) => file === path)) ??
    projects.find(({ files }) => files.includes(path)) ??
    projects.find(({ queryPaths = [] }) => queryPaths.some((root) => isWithin(path, root)));
  if (owner) return owner;
  const nearness = ({ root, twins = [], queryPaths = [] }: SchemaProject): number =>
    Math.max(...[root, ...twins, ...queryPaths].map((place) => sharedDepth(place, path)));
  return projects.toSorted((a, b) => nearness(b) - nearness(a))[0] ?? null;
}

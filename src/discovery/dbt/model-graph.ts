import { readProject, type Project } from './read-project.js';
import { renderModels, type Model } from './render-model.js';
import type { ChangeSource } from '../../extract/change-source.js';

export const SIDES = ['base', 'head'] as const;
export type SideName = (typeof SIDES)[number];
export type Revision = { project: Project; models: Map<string, Model> };

/** A project before and after a change, and what the change reaches. */
export interface ModelGraph extends Record<SideName, Revision> {
  /** Models, seeds and sources that were added, edited or removed. */
  changed: Set<string>;
  /** Those, and all that read them. */
  affected: Set<string>;
}

/** The seed that stands for a seed's name, or for a source table of the same name. */
export function seedFor({ seeds, sources }: Project, name: string): ReturnType<Project['seeds']['get']> {
  return seeds.get(sources.get(name)?.identifier ?? name);
}

/** The models that read any of `names`, nearest first. */
export function downstreamOf(names: Iterable<string>, models: Map<string, Model>): string[] {
  const [waiting, reached] = [new Set(names), new Set<string>()];
  for (const name of waiting)
    for (const model of models.values())
      if (model.reads.includes(name)) [reached, waiting].forEach((set) => set.add(model.name));
  return [...reached];
}

/** The models of these names and all above them that `follows` allows, each after those that it reads. */
export function inBuildOrder(
  models: Map<string, Model>,
  names: Iterable<string> = models.keys(),
  follows: (name: string) => boolean = () => true,
): Model[] {
  const [seen, order] = [new Set<string>(), [] as Model[]];
  const visit = (name: string): void => {
    const model = models.get(name);
    if (!model || seen.has(name) || !follows(name)) return;
    seen.add(name);
    model.reads.forEach(visit);
    order.push(model);
  };
  [...names].forEach(visit);
  return order;
}

export async function readModelGraph(
  source: ChangeSource,
  root: string,
  variables?: Record<string, unknown>,
): Promise<ModelGraph> {
  const read = async (side: SideName): Promise<Revision> => {
    const project = await readProject(source[side], root);
    return { project, models: renderModels(project, variables) };
  };
  const [base, head] = [await read('base'), await read('head')];
  const edited = new Set(source.changed.map(({ path }) => path));
  const names = [base, head].flatMap(({ project, models }) => [
    ...models.keys(),
    ...project.seeds.keys(),
    ...project.sources.keys(),
  ]);
  const state = ({ project, models }: Revision, name: string): string =>
    JSON.stringify([models.get(name)?.hash, seedFor(project, name), project.sources.get(name)]);
  const isChanged = (name: string): boolean =>
    state(base, name) !== state(head, name) || edited.has(seedFor(head.project, name)?.file ?? '');
  const changed = new Set(names.filter(isChanged));
  return {
    base,
    head,
    changed,
    affected: new Set([...changed, ...downstreamOf(changed, head.models), ...downstreamOf(changed, base.models)]),
  };
}

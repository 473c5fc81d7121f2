import type { Script } from '../project/schema-project.js';
import { outlineOf, scriptWords } from './outline.js';

/** Orders files that have no order of their own, so that each comes after those that create what it names. */
export function inDependencyOrder(scripts: Script[]): Script[] {
  const entries = scripts.map((script) => {
    const { created, schemas, extensions } = outlineOf([script.sql]);
    const words = new Set(scriptWords(script.sql));
    return { script, creates: [...created, ...schemas], words, isFirst: extensions.size > 0 && created.size === 0 };
  });
  const seen = new Set<Script>();
  const ordered: Script[] = [];
  function visit(entry: (typeof entries)[number]): void {
    if (seen.has(entry.script)) return;
    seen.add(entry.script);
    const isNeeded = (name: string): boolean => entry.words.has(name) && !entry.creates.includes(name);
    entries.filter(({ creates }) => creates.some(isNeeded)).forEach(visit);
    ordered.push(entry.script);
  }
  [...entries.filter(({ isFirst }) => isFirst), ...entries].forEach(visit);
  return ordered;
}

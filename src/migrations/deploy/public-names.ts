import type { Effect } from '../observe/effect.js';
import type { ObservedStep } from '../observe/observer.js';

const HIDDEN = '‹name›';

function namesIn({ indexesBuilt, columns }: Effect): string[] {
  const states = columns.flatMap(({ before, after }) => [before, after ?? before]);
  return [...indexesBuilt.map(({ index }) => index), ...states.flatMap(({ name, type }) => [name, type])];
}

/** A migration can name what it makes after a row. Of the names seen on the user's rows, this keeps the `known` ones. */
export function withPublicNames(steps: ObservedStep[], known: ObservedStep[]): ObservedStep[] {
  const names = new Set(known.flatMap(({ effect }) => (effect ? namesIn(effect) : [])));
  const shown = (name: string): string => (names.has(name) ? name : HIDDEN);
  for (const { effect } of steps) {
    for (const built of [...(effect?.indexesBuilt ?? []), ...(effect?.lockedWork?.indexesBuilt ?? [])])
      built.index = shown(built.index);
    for (const column of effect?.columns ?? []) {
      const hide = (state: typeof column.before): typeof state => ({
        ...state,
        name: shown(state.name),
        type: shown(state.type),
      });
      Object.assign(column, { before: hide(column.before), after: column.after && hide(column.after) });
    }
  }
  return steps;
}

import type { Clone } from '../engine.js';

/** The same session, with some methods replaced. */
export function overrideClone(clone: Clone, methods: Partial<Clone>): Clone {
  return new Proxy(clone, {
    get(target, key: keyof Clone) {
      const value: unknown = methods[key] ?? target[key];
      return typeof value === 'function' ? (value.bind(target) as unknown) : value;
    },
  });
}

import type { ChangedFile, ChangeSource, FileTree } from './change-source.js';

export type Files = Record<string, string | Uint8Array>;

export function memoryTree(files: Files): FileTree {
  return {
    list: async () => Object.keys(files).sort(),
    bytes: async (path) => (Object.hasOwn(files, path) ? Buffer.from(files[path] ?? '') : null),
  };
}

/** A change held in memory. `edits` holds the files that change, with null for one that is removed. */
export function memorySource(base: Files, edits: Record<string, string | Uint8Array | null>, title = ''): ChangeSource {
  const head = Object.fromEntries(Object.entries({ ...base, ...edits }).filter(([, content]) => content !== null));
  const changed = Object.entries(edits).map(([path, content]): ChangedFile => {
    return { path, status: content === null ? 'removed' : Object.hasOwn(base, path) ? 'modified' : 'added' };
  });
  return { title, labels: [], changed, base: memoryTree(base), head: memoryTree(head as Files) };
}

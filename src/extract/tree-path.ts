import { posix } from 'node:path';

/** The path as a tree lists it, or null when it leads outside the tree or into git's own folder. */
export function treePath(path: string): string | null {
  const normal = posix.normalize(path);
  const escapes = posix.isAbsolute(normal) || /(^|\/)(\.\.|\.git)(\/|$)/i.test(normal);
  return escapes || /[\0\n\r]/.test(normal) ? null : normal;
}

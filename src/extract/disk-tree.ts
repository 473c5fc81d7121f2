import { readdir, readFile, realpath, stat } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { messageOf, UserError } from '../schemas/user-error.js';
import type { FileTree } from './change-source.js';
import { fileTooLarge, MAX_FILE_BYTES } from './limits.js';
import { treePath } from './tree-path.js';

const UNLISTED = new Set(['.git', 'node_modules']);
const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG']);

function isAbsent(error: unknown): boolean {
  return ABSENT.has((error as NodeJS.ErrnoException).code ?? '');
}

/** The regular file that `path` means, unless a link takes it outside `folder`. */
async function locate(folder: string, path: string): Promise<{ real: string; size: number } | null> {
  if (!treePath(path)) return null;
  try {
    const [root, real] = await Promise.all([realpath(folder), realpath(join(folder, path))]);
    if (!treePath(relative(root, real).replaceAll(sep, '/'))) return null;
    const stats = await stat(real);
    return stats.isFile() ? { real, size: stats.size } : null;
  } catch (error) {
    if (isAbsent(error)) return null;
    throw error;
  }
}

async function listFolder(folder: string, prefix: string): Promise<string[]> {
  const entries = await readdir(join(folder, prefix), { withFileTypes: true }).catch((error: unknown) => {
    if (prefix === '' && !isAbsent(error)) throw unreadable(folder, error);
    return [];
  });
  const found = entries.map(async (entry) => {
    const path = prefix + entry.name;
    if (UNLISTED.has(entry.name)) return [];
    if (entry.isDirectory()) return listFolder(folder, `${path}/`);
    return entry.isFile() || (await locate(folder, path).catch(() => null)) ? [path] : [];
  });
  return (await Promise.all(found)).flat();
}

function unreadable(path: string, error: unknown): UserError {
  return new UserError(`Cannot read ${path}: ${messageOf(error)}.`, 'Check its permissions.');
}

/** The files under a folder. A link is followed only to a file inside it. */
export function diskTree(folder: string): FileTree {
  let listing: Promise<string[]> | undefined;
  return {
    list: () => (listing ??= listFolder(folder, '').then((paths) => paths.sort())),
    async bytes(path) {
      const refuse = (error: unknown): never => {
        throw unreadable(path, error);
      };
      const file = await locate(folder, path).catch(refuse);
      if (file && file.size > MAX_FILE_BYTES) throw fileTooLarge(path, file.size);
      return file && readFile(file.real).catch(refuse);
    },
  };
}

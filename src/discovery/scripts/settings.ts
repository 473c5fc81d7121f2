import { sharedDepth, type Repository } from './repository.js';
import { isForeign, TEST_FOLDER } from './schema-paths.js';

const MAX_FILES = 20;
const COMMENT_LINE = /^[ \t]*(#|\/\/).*/gm;

export function withoutCommentLines(text: string): string {
  return text.replace(COMMENT_LINE, '');
}

/** The files that may configure the tool at `root`, as one text with the nearest first. */
export async function settingsNear(repository: Repository, root: string, names: RegExp): Promise<string> {
  const files = repository.paths
    .filter((path) => names.test(path) && !isForeign(path) && !TEST_FOLDER.test(path))
    .sort((a, b) => sharedDepth(b, root) - sharedDepth(a, root) || a.length - b.length);
  return withoutCommentLines((await repository.skim(files.slice(0, MAX_FILES))).join('\n'));
}

/** A file that is no JSON holds nothing. Its own tool will say so. */
export function jsonOf<Shape>(text: string): Partial<Shape> {
  try {
    return (JSON.parse(text) ?? {}) as Partial<Shape>;
  } catch {
    return {};
  }
}

/** The objects of what ought to be a list of them. */
export function objectsIn<Item>(list: Item[] | Record<string, Item> | undefined): Item[] {
  return Object.values(list ?? {}).filter((item) => typeof item === 'object' && item !== null);
}

import type { ChangedFile, ChangeSource, FileTree } from '../change-source.js';
import { isApplicationFile } from '../files/sql-paths.js';
import { MAX_QUERY_FILE_BYTES } from '../limits.js';
import { isGenerated } from '../sql-signs.js';
import type { OrmItem } from './find-items.js';
import { ecosystemOf } from './libraries/registry.js';
import type { OrmChange } from './orm-change.js';
import { readCode } from './read-code.js';
import { SignFinder, withoutComments, type Sign } from './signs.js';

const FILES_AT_ONCE = 16;
const FACTORIES = /(^|\/)factor(y|ies)(\/|\.(py|rb|exs?)$)/;

async function codeIn(tree: FileTree, path: string): Promise<string> {
  const text = await readCode(tree, path);
  // Diesel writes schema.rs, but it is the model that the queries are compiled against.
  return isGenerated(text) && !path.endsWith('schema.rs') ? '' : text;
}

async function itemsIn(file: string, text: string, signs: Sign[], bareArguments?: boolean): Promise<OrmItem[]> {
  const [first] = signs;
  if (!first || text === '') return [];
  const [{ readerFor }, { findItems }] = await Promise.all([import('./read/readers.js'), import('./find-items.js')]);
  const read = await readerFor(file);
  try {
    if (text.length <= MAX_QUERY_FILE_BYTES) return findItems(file, text, read(text), signs, bareArguments);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  // A file too large or too deeply nested to take apart is one item.
  const place = { file, line: 1, endLine: text.split('\n').length, within: null };
  return [{ orm: first.orm, kind: first.kind, place, owner: '', words: [text] }];
}

/** The ORM calls, models and migrations that a change adds, edits or removes. A file with no sign is not parsed. */
export async function findOrmChanges(source: ChangeSource, reviews: (path: string) => boolean): Promise<OrmChange[]> {
  const finder = new SignFinder(source.head);
  const isWanted = (path: string): boolean => isApplicationFile(path) && !FACTORIES.test(path) && reviews(path);

  async function itemsOf({ path, status, previousPath = path }: ChangedFile): Promise<[OrmItem[], OrmItem[]]> {
    const [wasThere, isThere] = [status !== 'added' && isWanted(previousPath), status !== 'removed' && isWanted(path)];
    const ecosystem = wasThere || isThere ? await ecosystemOf(path) : undefined;
    if (!ecosystem) return [[], []];
    const [old, now] = await Promise.all([
      wasThere ? codeIn(source.base, previousPath) : '',
      isThere ? codeIn(source.head, path) : '',
    ]);
    if (path === previousPath && withoutComments(old) === withoutComments(now)) return [[], []];
    const signs = await finder.signsIn(path, [old, now], ecosystem);
    const { bareArguments } = ecosystem;
    return [await itemsIn(previousPath, old, signs, bareArguments), await itemsIn(path, now, signs, bareArguments)];
  }

  const found: [OrmItem[], OrmItem[]][] = [];
  for (let at = 0; at < source.changed.length; at += FILES_AT_ONCE)
    found.push(...(await Promise.all(source.changed.slice(at, at + FILES_AT_ONCE).map(itemsOf))));
  const [before, after] = [found.flatMap(([old]) => old), found.flatMap(([, now]) => now)];
  if (before.length + after.length === 0) return [];
  const renames = new Map(source.changed.map(({ path, previousPath }) => [previousPath ?? path, path]));
  return (await import('./compare-items.js')).compareItems(before, after, renames);
}

import { posix } from 'node:path';
import type { FileTree } from '../change-source.js';
import type { Ecosystem, Library } from './libraries/library.js';
import type { OrmKind } from './orm-change.js';
import { readCode } from './read-code.js';
import { squeeze } from './read/units.js';

/** A pattern that shows ORM code in one file. */
export interface Sign {
  orm: string;
  kind: OrmKind;
  /** Where in squeezed code it matches. */
  find(code: string): { start: number; end: number }[];
}

const LINE_COMMENT = /^[ \t]*(\/\/.*|#( .*)?)?\r?\n/gm;
/** In a monorepo the ORM is often a dependency of such a package alone. */
const DATABASE_PACKAGE = /(^|[/._-])(db|database|prisma|drizzle|orm|models?|data|persistence|infrastructure|dal)$/i;
const MAX_MANIFESTS = 12;

/** Drops the lines that are blank or only a comment. */
export function withoutComments(text: string): string {
  return text.replace(LINE_COMMENT, '');
}

/** The same for `LineItem`, `line_item` and `line_items`. */
function modelKey(name: string): string {
  return name
    .toLowerCase()
    .replace(/[_-]/g, '')
    .replace(/(ie|y|se|s|e)?s?$/, '');
}

function signsOf({ name: orm, ...library }: Library, isModel: (name: string) => boolean, loose: boolean): Sign[] {
  const kinds: [OrmKind, RegExp[] | undefined][] = [
    ['migration', library.migrations],
    ['model', library.models],
    ['call', library.calls],
    ['call', loose ? library.looseCalls : []],
  ];
  return kinds.flatMap(([kind, patterns = []]) =>
    patterns.map((pattern): Sign => {
      const everywhere = new RegExp(pattern, 'g');
      const find: Sign['find'] = (code) =>
        (pattern.test(code) ? [...code.matchAll(everywhere)] : [])
          .filter(({ groups }) => !groups?.model || isModel(groups.model))
          .map(({ index, 0: { length } }) => ({ start: index, end: index + length }));
      return { orm, kind, find };
    }),
  );
}

/** Tells which signs count in a file, from its text and from what the repository depends on. It parses nothing. */
export class SignFinder {
  private paths?: Promise<string[]>;
  private readonly manifests = new Map<string, Promise<string>>();
  private readonly models = new Map<Library, Set<string>>();

  constructor(private readonly tree: FileTree) {}

  /** `versions` are the file's texts. Both are read with the same signs, or an added import would change every call. */
  async signsIn(path: string, versions: string[], ecosystem: Ecosystem): Promise<Sign[]> {
    const text = versions.join('\n');
    const code = squeeze(withoutComments(text));
    const shown = (signs: Sign[]): Sign[] => signs.filter((sign) => sign.find(code).length > 0);
    const [marked, unmarked]: [Sign[], Sign[]] = [[], []];
    for (const library of ecosystem.libraries) {
      const isMarked = library.marks.test(text);
      if (!isMarked) {
        if (shown(signsOf(library, () => true, false)).length === 0) continue;
        if (!library.marks.test(await this.dependenciesOf(path, ecosystem))) continue;
      }
      const isModel = await this.modelTest(library);
      if (isMarked || shown(signsOf(library, isModel, false)).length > 0)
        (isMarked ? marked : unmarked).push(...shown(signsOf(library, isModel, true)));
    }
    return [...marked, ...unmarked];
  }

  private list(): Promise<string[]> {
    return (this.paths ??= this.tree.list());
  }

  private async dependenciesOf(path: string, { manifests }: Ecosystem): Promise<string> {
    if (!manifests) return '';
    const all = (await this.list()).filter((file) => manifests.test(file.slice(file.lastIndexOf('/') + 1)));
    const above = all.filter((file) => path.startsWith(file.slice(0, file.lastIndexOf('/') + 1)));
    const beside = all.filter((file) => DATABASE_PACKAGE.test(posix.dirname(file)));
    const texts = [...above, ...beside].slice(0, MAX_MANIFESTS).map((file) => {
      if (!this.manifests.has(file)) this.manifests.set(file, readCode(this.tree, file));
      return this.manifests.get(file);
    });
    return (await Promise.all(texts)).join('\n');
  }

  private async modelTest(library: Library): Promise<(name: string) => boolean> {
    const { modelFiles } = library;
    if (modelFiles && !this.models.has(library)) {
      const names = (await this.list()).flatMap((path) => modelFiles.exec(path)?.[1] ?? []);
      this.models.set(library, new Set(names.map(modelKey)));
    }
    return (name) => this.models.get(library)?.has(modelKey(name)) ?? false;
  }
}

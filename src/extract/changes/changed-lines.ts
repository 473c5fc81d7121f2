import { structuredPatch } from 'diff';
import type { ChangeSource, FileTree } from '../change-source.js';
import { isTestFile } from '../files/sql-paths.js';
import { readText } from '../read-text.js';

export type Revision = 'base' | 'head';

export interface Line {
  file: string;
  line: number;
}

/** Lines that differ: on each side, the first and the one after the last. */
type Hunk = Record<Revision, [from: number, to: number]>;

interface FileDiff extends Record<Revision, string> {
  hunks: Hunk[];
}

const MAX_EDITS = 3000;
/** Their lines hold no query, and are many. */
const LOCK_FILE = /(^|\/)[^/]*(lock|sum|shrinkwrap)(\.(json|yaml))?$/;

async function linesOf(tree: FileTree, file: string): Promise<string[]> {
  const text = await readText(tree, file).catch(() => null);
  return text ? text.split(/\r?\n/) : [];
}

function hunksOf(before: string[], after: string[]): Hunk[] {
  const [old = '', now = ''] = [before, after].map((lines) => lines.map((line) => `${line}\n`).join(''));
  const whole = { oldStart: 1, oldLines: before.length, newStart: 1, newLines: after.length };
  const hunks = structuredPatch('', '', old, now, '', '', { context: 0, maxEditLength: MAX_EDITS })?.hunks ?? [whole];
  return hunks.map(({ oldStart, oldLines, newStart, newLines }) => ({
    base: [oldStart, oldStart + oldLines],
    head: [newStart, newStart + newLines],
  }));
}

/** A change line by line. */
export class ChangedLines {
  private readonly diffs = { base: new Map<string, FileDiff>(), head: new Map<string, FileDiff>() };
  private readonly texts = new Map<string, Promise<string[]>>();
  /** The lines that only one side has, outside the tests. */
  readonly only: Record<Revision, (Line & { text: string })[]> = { base: [], head: [] };

  private constructor(private readonly source: ChangeSource) {}

  static async read(source: ChangeSource): Promise<ChangedLines> {
    const lines = new ChangedLines(source);
    for (const { path, previousPath = path } of source.changed) await lines.add({ base: previousPath, head: path });
    return lines;
  }

  get changesTests(): boolean {
    return this.source.changed.some(({ path }) => isTestFile(path));
  }

  files(side: Revision): Promise<string[]> {
    return this.source[side].list();
  }

  /** The lines of any file. */
  textOf(side: Revision, file: string): Promise<string[]> {
    const key = `${side} ${file}`;
    if (!this.texts.has(key)) this.texts.set(key, linesOf(this.source[side], file));
    return this.texts.get(key) as Promise<string[]>;
  }

  hasFile(side: Revision, file: string): boolean {
    return this.diffs[side].has(file);
  }

  hasLine(side: Revision, { file, line }: Line): boolean {
    return this.diffs[side].get(file)?.hunks.some(({ [side]: [from, to] }) => line >= from && line < to) ?? false;
  }

  /** Where a line of the base is at the head. One that was edited is somewhere among the lines that replaced it. */
  atHead({ file, line }: Line): Line {
    const diff = this.diffs.base.get(file);
    const hunk = diff?.hunks.findLast(({ base: [from] }) => from <= line);
    if (!diff || !hunk) return { file: diff?.head ?? file, line };
    const [[from, to], [start, end]] = [hunk.base, hunk.head];
    return {
      file: diff.head,
      line: line >= to ? line - to + end : Math.min(line - from + start, Math.max(start, end - 1)),
    };
  }

  private async add(paths: Record<Revision, string>): Promise<void> {
    const read = (side: Revision): Promise<string[]> | [] =>
      LOCK_FILE.test(paths.head) ? [] : this.textOf(side, paths[side]);
    const texts = { base: await read('base'), head: await read('head') };
    const diff = { ...paths, hunks: hunksOf(texts.base, texts.head) };
    for (const side of ['base', 'head'] as const) {
      const file = paths[side];
      this.diffs[side].set(file, diff);
      for (const { [side]: range } of isTestFile(file) ? [] : diff.hunks)
        for (let line = range[0]; line < range[1]; line++)
          this.only[side].push({ file, line, text: texts[side][line - 1] ?? '' });
    }
  }
}

export function indentOf(line: string): number {
  return line.trim() ? line.length - line.trimStart().length : Infinity;
}

/** The words of a line of code or of SQL, in lower case: `createdAt` and `created_at` give the same two. */
export function plainWords(text: string): string[] {
  return (
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  );
}

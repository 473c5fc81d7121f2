import { posix } from 'node:path';
import type { Query, Script } from '../project/schema-project.js';
import { folderOf, relativeTo } from './repository.js';
import type { Folder } from './tool.js';
import { isNamedOutside } from './transaction-rules.js';

const DOWN_FILE =
  /(^|[/._-])(down|undo|rollback|downgrade)(\.\w+)?\.\w+$|(^|\/)(down|undo|revert|rollbacks?|downgrades?)\/|\.undo\./i;
const DIRECTION = /(^|[/._-])(up|down|do|undo|rollback|revert|upgrade|downgrade)(?=[./])/gi;

export function isDownFile(root: string, file: string): boolean {
  const name = relativeTo(root, file);
  // In `0007_count_down.sql` the word is part of the title, so that spelling needs a look for its other half.
  return DOWN_FILE.test(name) && !/[_-](down|undo|rollback|downgrade)\.\w+$/i.test(name);
}

function pairKey(root: string, file: string): string {
  return relativeTo(root, file).replace(DIRECTION, '').replace(/^\//, '');
}

/** A migration's version, which outlives a change of its title. With no version, its name. */
export function versionOf(root: string, file: string): string {
  const name = relativeTo(root, file);
  return /^v?\d+([._-]\d+)*/i.exec(name)?.[0] ?? name;
}

/** The number that a migration's own name opens with, wherever its folder lies. */
export function versionNumber(file: string): string | undefined {
  const name = posix.basename(/^(up|migration)\.\w+$/i.test(posix.basename(file)) ? folderOf(file) : file);
  return /^v?0*(\d+(?:[.-]\d+)*)/i.exec(name)?.[1];
}

/** Empties lines and keeps their breaks, so that the lines around them keep their numbers. */
export function blank(text: string): string {
  return text.replace(/[^\n]+/g, '');
}

export interface Markers {
  /** When there is none, the up part starts the file. */
  up?: RegExp;
  down: RegExp;
}

function splitAtMarkers(text: string, markers: Markers): { up: string; down: string | null } {
  const [upAt, downAt] = [markers.up ? text.search(markers.up) : -1, text.search(markers.down)];
  if (downAt < 0) return { up: text, down: null };
  const [before, after] = [text.slice(0, Math.max(upAt, downAt)), text.slice(Math.max(upAt, downAt))];
  return upAt > downAt ? { up: blank(before) + after, down: before } : { up: before, down: blank(before) + after };
}

export interface FileRules {
  /** `up` is the part that migrates, and `text` the whole file. */
  transaction(up: string, file: string, text: string): Script['transaction'] | Promise<Script['transaction']>;
  queries?(up: string): Query[] | undefined;
  /** By default, its version. */
  recordedAs?(file: string): string | undefined;
  markers?: Markers;
}

/** One script for each up file, in the order of `folder.files`, with its down file or down part. */
export async function readMigrations({ repository, root, files }: Folder, rules: FileRules): Promise<Script[]> {
  const keys = files.map((file) => pairKey(root, file));
  const isDown = (file: string, at: number): boolean =>
    isDownFile(root, file) ||
    (DOWN_FILE.test(relativeTo(root, file)) && keys.some((key, i) => i !== at && key === keys[at]));
  const texts = await repository.readAll(files);
  const all = files.map((file, at) => ({ file, sql: texts[at] ?? '', key: keys[at], isDown: isDown(file, at) }));
  const downs = new Map(all.filter((entry) => entry.isDown).map(({ key, file, sql }) => [key, { file, sql }]));
  const ups = all.filter((entry) => !entry.isDown);
  const versions = ups.map(({ file }) => versionOf(root, file));
  // Where versions often repeat, as with a folder for each release, they don't identify a file.
  const byVersion = new Set(versions).size >= versions.length - 1 && ups.every(({ key }) => !key?.includes('/'));
  return Promise.all(
    ups.map(async ({ file, sql: text, key = file }, at): Promise<Script> => {
      const { up, down } = rules.markers ? splitAtMarkers(text, rules.markers) : { up: text, down: null };
      return {
        file,
        id: (byVersion && versions[at]) || key,
        kind: 'migration',
        sql: up,
        line: 1,
        recordedAs: (rules.recordedAs ?? versionNumber)(file),
        ...(isNamedOutside(file)
          ? { transaction: 'statement' }
          : { transaction: await rules.transaction(up, file, text), queries: rules.queries?.(up) }),
        down: down === null ? (downs.get(key) ?? null) : { file, sql: down },
      };
    }),
  );
}

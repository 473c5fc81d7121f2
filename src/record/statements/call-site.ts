import { posix } from 'node:path';
import { lexemes } from '../../sql/lex.js';

export interface Frame {
  file: string;
  line: number;
}

/** Where in the repository a statement came from. */
export interface CallSite {
  /** The lines that built a lazy query, the latest first. */
  steps: Frame[];
  /** The calls that sent it, the innermost first. */
  stack: Frame[];
  /** What sqlcommenter's tags say when they name no line, such as a route. */
  label?: string;
}

/** The preloads end a statement with this, then `steps;stack` as lists of `file:line`, each file URL-encoded. */
const OUR_TAG = '\n/*querydoc:';
const FILE_TAGS = ['source_location', 'file', 'filename', 'source', 'caller', 'line'];
const LABEL_TAGS = ['controller', 'action', 'route', 'job', 'func_name', 'function', 'method'];

/** Parts a preload's tag, which may be empty, from the text that the application wrote. */
export function withoutTag(text: string): [sql: string, tag: string] {
  const at = text.endsWith('*/') ? text.lastIndexOf(OUR_TAG) : -1;
  return at < 0 ? [text, ''] : [text.slice(0, at), text.slice(at + OUR_TAG.length, -2)];
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Those of sqlcommenter's tags that say where a statement is from, in its form or in Rails's older one. */
export function commenterTags(sql: string): Record<string, string> {
  const tags: Record<string, string> = {};
  for (const { kind, text } of sql.includes('/*') ? lexemes(sql) : []) {
    if (kind !== 'comment' || !text.startsWith('/*')) continue;
    for (const [, name = '', quoted, bare] of text.slice(2, -2).matchAll(/(\w+)(?:='((?:\\.|[^'])*)'|:([^,]*))/g))
      if (FILE_TAGS.includes(name) || LABEL_TAGS.includes(name)) tags[name] = decoded(quoted ?? bare ?? '').trim();
  }
  return tags;
}

/** Turns what tags say into places in one revision. A file that is not part of it, such as a library's, is dropped. */
export class CallSites {
  private readonly files: Set<string>;
  private readonly byName = new Map<string, string[]>();

  constructor(files: string[]) {
    this.files = new Set(files);
    for (const file of files) {
      const name = posix.basename(file);
      this.byName.set(name, [...(this.byName.get(name) ?? []), file]);
    }
  }

  /** From a preload's tag if it names a line, and else from sqlcommenter's. */
  read(tag: string, tags: Record<string, string>): CallSite {
    const [steps = [], stack = []] = tag.split(';').map((list) => list.split(',').flatMap((one) => this.frameOf(one)));
    if (steps.length + stack.length > 0) return { steps, stack };
    const [named = ''] = FILE_TAGS.flatMap((name) => tags[name] ?? []);
    const [, path = '', line = tags.line] = /^([^:]*)(?::(\d+))?/.exec(named) ?? [];
    const file = this.fileEndingLike(path);
    if (file && Number(line) > 0) return { steps, stack: [{ file, line: Number(line) }] };
    return {
      steps,
      stack,
      label: [file ?? [], ...LABEL_TAGS.flatMap((name) => tags[name] ?? [])].flat().join(' ') || undefined,
    };
  }

  private frameOf(text: string): Frame[] {
    const [path = '', line] = text.split(':');
    const file = decoded(path);
    return this.files.has(file) && Number(line) > 0 ? [{ file, line: Number(line) }] : [];
  }

  /** A tag may give a whole path, or only its end, as Java's do. */
  private fileEndingLike(path: string): string | undefined {
    const named = this.byName.get(posix.basename(path)) ?? [];
    const [inside] = named.filter((file) => `/${path}`.endsWith(`/${file}`)).sort((a, b) => b.length - a.length);
    const longer = named.filter((file) => file.endsWith(`/${path}`));
    return inside ?? (longer.length === 1 ? longer[0] : undefined);
  }
}

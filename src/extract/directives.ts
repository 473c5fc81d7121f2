import type { Directives } from './statement.js';

const DIRECTIVE = /(?:--|\/\/|#|\/\*|^\s*\*)\s*querydoc:\s*(ignore-file|ignore|same-rows)(?![\w-])(.*)/i;
const CODE = String.raw`(?:[a-z]+(?:_[a-z]+)+|slower|unverifiable)\b`;
const CODES = new RegExp(String.raw`^${CODE}(?:\s*,\s*${CODE})*`, 'i');
const COMMENT_OR_BLANK = /^\s*(--|\/\/|#|\/\*|\*|$)|^[^;]*\*\/\s*$/;

function addDirective(into: Directives, verb: string, argument: string): void {
  if (verb === 'same-rows') return void (into.sameRows = true);
  const rest = argument.replace(/\*\/.*/, '').replace(/^[\s:]+/, '');
  const codes = CODES.exec(rest)?.[0] ?? '';
  const reason =
    rest
      .slice(codes.length)
      .replace(/^[\s:,–—-]+/, '')
      .trim() || null;
  // A word that is no code may be a mistyped one, and must not silence everything.
  const isMistyped = verb === 'ignore' && !codes && /^\w+\s*$/.test(rest);
  if (isMistyped) into.ignores.push({ code: rest.trim(), reason: null });
  else for (const code of codes.split(',')) into.ignores.push({ code: code.trim().toLowerCase() || null, reason });
}

/** Reads a file's `querydoc:` comments once, and gives those that hold for lines `line` to `endLine`. */
export function directiveReader(fileText: string): (line: number, endLine?: number) => Directives {
  const lines = /querydoc:/i.test(fileText) ? fileText.split('\n') : [];
  const found = lines.flatMap((text, i) => {
    const [, verb, argument = ''] = DIRECTIVE.exec(text) ?? [];
    return verb ? [{ line: i + 1, verb: verb.toLowerCase(), argument }] : [];
  });
  return (line, endLine = line) => {
    const directives: Directives = { ignores: [], sameRows: false };
    let first = line;
    while (found.length > 0 && first > 1 && COMMENT_OR_BLANK.test(lines[first - 2] ?? '')) first--;
    for (const { line: at, verb, argument } of found)
      if (verb === 'ignore-file' || (at >= first && at <= endLine)) addDirective(directives, verb, argument);
    return directives;
  };
}

/** What holds for the statement at `line`: comments right above it or on its lines, and any `ignore-file`. */
export function directivesAt(fileText: string, line: number, endLine = line): Directives {
  return directiveReader(fileText)(line, endLine);
}

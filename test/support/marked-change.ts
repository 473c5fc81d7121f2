import type { Report } from '../../src/schemas/report.js';
import { gitChange } from './git-change.js';

const MARK = / «(\w+)»/g;

/**
 * A repository from files written as a diff: a line that starts with `-` is the base's alone, and a line or a path that
 * starts with `+` the head's. `expected` has a `code file:line` for each «code» that ends a line.
 */
export function markedChange(files: Record<string, string>) {
  const [base, head, expected] = [{} as Record<string, string>, {} as Record<string, string>, [] as string[]];
  for (const [name, text] of Object.entries(files)) {
    const path = name.replace(/^\+/, '');
    const without = (sign: string) =>
      text
        .split('\n')
        .flatMap((line) => (line.startsWith('--') ? line : line[0] === sign ? [] : line.replace(/^[+-]/, '')));
    if (path === name) base[path] = without('+').join('\n').replace(MARK, '');
    head[path] = without('-').join('\n').replace(MARK, '');
    for (const [at, line] of without('-').entries())
      for (const [, code] of line.matchAll(MARK)) expected.push(`${code} ${path}:${at + 1}`);
  }
  return { root: gitChange(base, head), expected: expected.sort() };
}

/** Every problem and every skipped item, in the form of `expected`. */
export const reported = ({ findings, skipped }: Report) =>
  [
    ...findings.flatMap(({ file, line, problems }) => problems.map(({ code }) => `${code} ${file}:${line}`)),
    ...skipped.map(({ file, line, reason }) => `${reason} ${file}:${line}`),
  ].sort();

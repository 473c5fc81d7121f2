import { DEFAULT_DIALECT } from '../../sql/dialect.js';
import { dialectOfPath } from './dialects.js';
import { blank } from './migration-files.js';

const ACTION = /\{\{-?\s*(if\s|with\s|range\s|else\b|end\b|\/\*|\$\w+\s*:=)(.*?)-?\}\}/g;

/** A test of the dialect is answered for PostgreSQL. Any other is taken as true. */
function holds(condition: string): boolean {
  const dialects = condition.split(/\s+/).flatMap((word) => dialectOfPath(word) ?? []);
  return dialects.length === 0 || dialects.includes(DEFAULT_DIALECT) !== /\b(not|ne)\b/.test(condition);
}

/** Keeps one branch of each of a Go template's conditions, and drops its definitions and comments. */
export function withoutConditions(sql: string, isCode: (offset: number) => boolean): string {
  const open: { active: boolean; taken: boolean }[] = [];
  let [result, from] = ['', 0];
  const kept = (text: string): string => (open.every(({ active }) => active) ? text : blank(text));
  for (const { 0: action, 1: word = '', 2: condition = '', index } of sql.matchAll(ACTION)) {
    if (!isCode(index)) continue;
    result += kept(sql.slice(from, index)) + blank(action);
    from = index + action.length;
    const inner = open.at(-1);
    if (/^(if|with|range)/.test(word)) open.push({ active: holds(condition), taken: holds(condition) });
    else if (word === 'end') open.pop();
    else if (word === 'else' && inner) {
      inner.active = !inner.taken && holds(condition);
      inner.taken ||= inner.active;
    }
  }
  return result + kept(sql.slice(from));
}
